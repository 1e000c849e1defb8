// Field::upload and Field::download.
#include <algorithm>
#include <functional>
#include <numeric>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "field/convert.hpp"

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
    const auto m = tabulate<double, 3, 3>([&](int i, int j) {
      return Complex<double>{values[3 * i + j].real(), values[3 * i + j].imag()};
    });
    if (format.is_compressed_link()) {
      require_compressible(format, worst(distance_from_su3(m)));
    } else if (!is_in_algebra(m)) {
      throw Error(not_in_algebra);
    }
  }
}

void check_upload(const Field& field, Values values) {
  const Lattice& lattice = field.lattice();
  const std::size_t per_site = values_per_site(field);
  if (field.data().format.item == Item::clover) fail("a clover field cannot be uploaded: compute it with clover_term");
  if (values.size() != per_site * lattice.local_volume()) {
    fail("upload: rank {} gave {} complex numbers, but its block {} of a {} has {}", lattice.communicator().rank(),
         values.size(), to_text(lattice.local_extents()), kind_name(field), per_site * lattice.local_volume());
  }
  const Geometry& geometry = lattice.state().geometry;
  for (int n = 0; n < lattice.local_volume(); ++n) {
    const Site x(geometry, n & 1, n / 2);
    if (!holds(field.parity(), x.parity)) continue;
    try {
      check_site(field.data().format, values.subspan(x.number * per_site, per_site));
    } catch (const Error& error) {
      fail("{} at site {}: {}", kind_name(field), to_text(coordinates_of(x.global_number(), lattice.extents())),
           error.what());
    }
  }
}

/// Passes the block through a small device buffer, piece by piece: `move(piece, first value, bytes)`.
class Staging {
 public:
  explicit Staging(const Field& field)
      : device_(field.lattice().state().device),
        volume_(static_cast<int>(field.lattice().local_volume())),
        per_site_(values_per_site(field)),
        buffer_(device_.borrow("for uploads and downloads", capacity)) {}

  template <class Move>
  void for_each_piece(const Move& move) const {
    const auto most = static_cast<int>(capacity / sizeof(Complex<double>) / per_site_ / 2 * 2);
    for (int first = 0; first < volume_; first += most) {
      const PlainArray piece{reinterpret_cast<Complex<double>*>(buffer_.get()), first, std::min(most, volume_ - first)};
      move(piece, first * per_site_, piece.sites * per_site_ * sizeof(Complex<double>));
    }
    device_.fence();
  }

 private:
  static constexpr std::size_t capacity = std::size_t{1} << 22;
  Device& device_;
  int volume_;
  std::size_t per_site_;
  Buffer buffer_;
};

}  // namespace

std::vector<int> Field::site_shape() const {
  switch (data().format.item) {
    case Item::spinor: return data().parts == 1 ? std::vector{4, 3} : std::vector{data().parts, 4, 3};
    case Item::clover: return {2, 6, 6};
    default: return {data().parts, 3, 3};
  }
}

void Field::upload(Values values) {
  agree(lattice().communicator(), [&] { check_upload(*this, values); });
  const Staging staging(*this);
  const Location to = writing(*this);
  staging.for_each_piece([&](const PlainArray& piece, std::size_t first, std::size_t bytes) {
    lattice().state().device.copy(piece.values, &values[first], bytes, Route::to_device);
    import_sites(to, data(), piece);
  });
}

std::vector<std::complex<double>> Field::download() const {
  std::vector<std::complex<double>> values;
  agree(lattice().communicator(), [&] { values.resize(values_per_site(*this) * lattice().local_volume()); });
  Staging(*this).for_each_piece([&](const PlainArray& piece, std::size_t first, std::size_t bytes) {
    export_sites(piece, *this);
    lattice().state().device.copy(&values[first], piece.values, bytes, Route::to_host);
  });
  return values;
}

}  // namespace trefoil
