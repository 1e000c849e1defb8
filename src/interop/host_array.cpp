#include "interop/host_array.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "field/checks.hpp"
#include "field/convert.hpp"
#include "interop/coarse_array.hpp"

namespace trefoil {
namespace {

using namespace detail;
using Values = std::span<const std::complex<double>>;

std::size_t values_per_site(const Field& field) {
  const std::vector<int> shape = field.site_shape();
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies<>());
}

/// Refuses the values of one site unless the format can hold them.
void check_site(Format format, Values values) {
  const double largest = largest_value(format.precision);
  for (const std::complex<double>& z : values) {
    if (std::abs(z.real()) <= largest && std::abs(z.imag()) <= largest) continue;
    fail("the value ({}, {}) is not a finite number in the field's precision", z.real(), z.imag());
  }
  if (!format.is_compressed_link() && format.item != Item::momentum) return;
  for (; !values.empty(); values = values.subspan(9)) {
    const ColourMatrix<double> m = colour_matrix(values);
    if (format.is_compressed_link()) {
      require_compressible(format, worst(distance_from_su3(m)));
    } else if (!is_in_algebra(m)) {
      throw Error(not_in_algebra);
    }
  }
}

int slice_sites(const Field& field) {
  if (field.data().grid) fail("a coarse field has no time slices of the lattice, and no file: use upload and download");
  return field.lattice().state().geometry.stride[3];
}

/// The values are those of `sites` sites from `first` on.
void check_upload(const Field& field, Values values, int first, int sites) {
  const Lattice& lattice = field.lattice();
  const std::size_t per_site = values_per_site(field);
  if (field.data().format.item == Item::clover) fail("a clover field cannot be uploaded: compute it with clover_term");
  if (values.size() != per_site * sites) {
    fail("upload: rank {} gave {} complex numbers, but its block {} of a {} has {}", lattice.communicator().rank(),
         values.size(), to_text(lattice.local_extents()), kind_name(field), per_site * sites);
  }
  const Geometry& geometry = lattice.state().geometry;
  for (int n = first; n < first + sites; ++n) {
    const Site x(geometry, n & 1, n / 2);
    if (!holds(field.parity(), x.parity)) continue;
    try {
      check_site(field.data().format, values.subspan((x.number - first) * per_site, per_site));
    } catch (const Error& error) {
      fail("{} at site {}: {}", kind_name(field), to_text(coordinates_of(x.global_number(), lattice.extents())),
           error.what());
    }
  }
}

/// Passes `count` values from site `first` on through a small device buffer: `move(piece, first value, bytes)`.
template <class Move>
void for_each_piece(const Field& field, int first, std::size_t count, const Move& move) {
  constexpr std::size_t capacity = std::size_t{1} << 18;
  Device& device = field.lattice().state().device;
  const auto buffer = device.borrow<Complex<double>>("for uploads and downloads", capacity);
  const std::size_t per_site = values_per_site(field);
  const auto sites = static_cast<int>(count / per_site);
  const auto most = static_cast<int>(capacity / per_site / 2 * 2);
  for (int done = 0; done < sites; done += most) {
    const PlainArray piece{buffer.get(), first + done, std::min(most, sites - done)};
    move(piece, done * per_site, piece.sites * per_site * sizeof(Complex<double>));
  }
  device.fence();
}

void upload_sites(Field& field, Values values, int first, int sites) {
  agree(field.lattice().communicator(), [&] { check_upload(field, values, first, sites); });
  for_each_piece(field, first, values.size(), [&](const PlainArray& piece, std::size_t from, std::size_t bytes) {
    field.lattice().state().device.copy(piece.values, &values[from], bytes, Route::to_device);
    import_sites(writing(field), field.data(), piece);
  });
}

}  // namespace

std::vector<int> Field::site_shape() const {
  switch (data().format.item) {
    case Item::spinor:
      if (flavours_of(*this) > 1 && batch_of(*this) > 1) return {batch_of(*this), 2, 4, 3};
      return data().parts == 1 ? std::vector{4, 3} : std::vector{data().parts, 4, 3};
    case Item::coarse_vector:
      return data().parts == 1 ? std::vector{2, data().matrix.colours}
                               : std::vector{data().parts, 2, data().matrix.colours};
    case Item::clover: return {2, 6, 6};
    default: return {data().parts, 3, 3};
  }
}

void Field::upload(Values values) {
  if (data().grid) return upload_matrices(*this, values);
  upload_sites(*this, values, 0, static_cast<int>(lattice().local_volume()));
}

HostValues Field::download() const {
  if (data().grid) return download_matrices(*this);
  HostValues values = room_for_slices(*this, lattice().local_extents()[3]);
  download_slice(values, *this, 0);
  return values;
}

namespace detail {

HostValues room_for_slices(const Field& field, int slices) {
  HostValues values;
  agree(field.lattice().communicator(), [&] { values.resize(values_per_site(field) * slice_sites(field) * slices); });
  return values;
}

void upload_slice(Field& field, int t, Values values) {
  upload_sites(field, values, t * slice_sites(field), slice_sites(field));
}

void download_slice(std::span<std::complex<double>> values, const Field& field, int t) {
  const Call call(field.lattice());
  for_each_piece(field, t * slice_sites(field), values.size(),
                 [&](const PlainArray& piece, std::size_t to, std::size_t bytes) {
                   export_sites(piece, field);
                   field.lattice().state().device.copy(&values[to], piece.values, bytes, Route::to_host);
                 });
}

}  // namespace detail
}  // namespace trefoil
