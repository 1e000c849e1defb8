#include "interop/coarse_array.hpp"

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "field/checks.hpp"
#include "field/host_copy.hpp"
#include "field/matrices.hpp"

namespace trefoil::detail {
namespace {

int plain_rows(const FieldData& m) { return m.matrix.rows == 1 ? 1 : 2 * m.matrix.colours; }

std::size_t plain_size(const FieldData& m) {
  return std::size_t{2} * m.matrix.colours * plain_rows(m) * m.parts * m.grid->box.volume;
}

/// Calls `visit(entry)` in the order of a plain array, for matrices that were copied to the host.
template <class Visit>
void for_entries(const Field& field, std::vector<std::byte>& host, const Visit& visit) {
  const FieldData& m = field.data();
  const MatrixArray like = matrices(field);
  const auto place = [&](int i) { return padded_index(i, m.matrix.colours); };
  with_real(m.format.precision, [&]<class Real>(Real) {
    for (std::size_t at = 0; at < host.size(); at += m.matrix_bytes()) {
      const Panels<Real> matrix(like, &host[at]);  // a single row is the same in either order
      for (int i = 0; i < plain_rows(m); ++i) {
        for (int j = 0; j < 2 * m.matrix.colours; ++j) visit(matrix.entry(place(i), place(j)));
      }
    }
  });
}

/// A temporary for all of m's matrices on all sites, in the precision that is computed with.
Field whole_like(const Field& m) {
  Shape shape = m.data();
  shape.format.precision = computed(shape.format.precision);
  shape.parity = Parity::both;
  return Field(make_storage(m.lattice(), shape, Lifetime::scratch));
}

}  // namespace

std::vector<std::complex<double>> download_matrices(const Field& m) {
  Field whole = whole_like(m);
  set_zero(whole);
  Field held = part_of(whole, m.parity());
  copy(held, m);

  std::vector<std::byte> host;
  std::vector<std::complex<double>> values;
  agree(m.lattice().communicator(), [&] {
    host.resize(whole.data().view_shape().bytes());
    values.reserve(plain_size(m.data()));
  });
  get_bytes(host, whole);
  for_entries(whole, host, [&](const auto& z) { values.emplace_back(z.re, z.im); });
  return values;
}

void upload_matrices(Field& m, std::span<const std::complex<double>> values) {
  Field whole = whole_like(m);
  std::vector<std::byte> host;
  agree(m.lattice().communicator(), [&] {
    if (values.size() != plain_size(m.data())) {
      fail("upload: rank {} gave {} complex numbers, but its coarse sites {} hold {}",
           m.lattice().communicator().rank(), values.size(), to_text(grid_of(m).local), plain_size(m.data()));
    }
    host.resize(whole.data().view_shape().bytes());
    auto next = values.begin();
    for_entries(whole, host, [&]<class Real>(Complex<Real>& entry) {
      const std::complex<double> z = *next++;
      const double largest = largest_value(precision_of<Real>);
      if (!(std::abs(z.real()) <= largest && std::abs(z.imag()) <= largest)) {
        fail("upload: the value ({}, {}) is not a finite number in this precision", z.real(), z.imag());
      }
      entry = {static_cast<Real>(z.real()), static_cast<Real>(z.imag())};
    });
  });
  set_bytes(whole, host);
  copy(m, part_of(whole, m.parity()));
}

}  // namespace trefoil::detail
