#include "multigrid/matrices.hpp"

#include <limits>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "multigrid/dense.hpp"

namespace trefoil::detail {
namespace {

std::size_t plain_size(const Matrices& m) {
  return std::size_t{2} * m.colours * (m.rows == 1 ? 1 : 2 * m.colours) * m.parts * m.grid->box.volume;
}

/// Calls `visit(entry)` in the order of a plain array, for matrices that were copied to the host.
template <class Visit>
void for_entries(const Matrices& m, std::vector<std::byte>& host, const Visit& visit) {
  const auto place = [&](int i) { return padded_index(i, m.colours); };
  with_real(m.precision, [&]<class Real>(Real) {
    for (std::size_t at = 0; at < host.size(); at += m.matrix_bytes()) {
      const Panels<Real> matrix(m.array(), &host[at]);  // a single row is the same in either order
      for (int i = 0; i < (m.rows == 1 ? 1 : 2 * m.colours); ++i) {
        for (int j = 0; j < 2 * m.colours; ++j) visit(matrix.entry(place(i), place(j)));
      }
    }
  });
}

}  // namespace

Matrices::Matrices(GridPtr sites, const MatrixShape& shape, const char* label, Lifetime lifetime)
    : MatrixShape(shape), grid(std::move(sites)), site_bytes(bytes(1)) {
  const std::size_t size = bytes(grid->box.volume);
  buffer = lifetime == Lifetime::own ? grid->device().allocate(label, size) : grid->device().borrow(label, size);
}

Matrices part_of(const Matrices& all, Parity parity) {
  Matrices part = all;
  part.parity = parity;
  return part;
}

Matrices members_of(const Matrices& all, int first, int count) {
  Matrices members = all;
  members.buffer = Buffer(all.buffer, all.array().at(0, first));
  members.parts = count;
  return members;
}

void get_bytes(std::span<std::byte> host, const Matrices& m) {
  m.grid->device().copy(host.data(), m.buffer.get(), host.size(), Route::to_host);
  m.grid->device().fence();
}

void set_bytes(const Matrices& m, std::span<const std::byte> host) {
  m.grid->device().copy(m.buffer.get(), host.data(), host.size(), Route::to_device);
  m.grid->device().fence();
}

std::vector<std::complex<double>> download(const Matrices& m) {
  if (m.precision == Precision::fixed16) {
    const Matrices wide(m.grid, m.in(Precision::f32), "matrices in single precision", Lifetime::scratch);
    convert(wide, m);
    return download(wide);
  }
  std::vector<std::byte> host;
  std::vector<std::complex<double>> values;
  agree(m.grid->lattice.communicator(), [&] {
    host.resize(m.bytes(m.grid->box.volume));
    values.reserve(plain_size(m));
  });
  get_bytes(host, m);
  for_entries(m, host, [&](const auto& z) { values.emplace_back(z.re, z.im); });
  return values;
}

void upload(const Matrices& m, std::span<const std::complex<double>> values) {
  fill_rounded(m, [&](const Matrices& wide) {
    std::vector<std::byte> host;
    agree(m.grid->lattice.communicator(), [&] {
      if (values.size() != plain_size(m)) {
        fail("upload: rank {} gave {} complex numbers, but its coarse sites {} hold {}",
             m.grid->lattice.communicator().rank(), values.size(), to_text(m.grid->local), plain_size(m));
      }
      host.resize(wide.bytes(m.grid->box.volume));
      auto next = values.begin();
      for_entries(wide, host, [&]<class Real>(Complex<Real>& entry) {
        const std::complex<double> z = *next++;
        constexpr double largest = std::numeric_limits<Real>::max();
        if (!(std::abs(z.real()) <= largest && std::abs(z.imag()) <= largest)) {
          fail("upload: the value ({}, {}) is not a finite number in this precision", z.real(), z.imag());
        }
        entry = {static_cast<Real>(z.real()), static_cast<Real>(z.imag())};
      });
    });
    set_bytes(wide, host);
  });
}

}  // namespace trefoil::detail
