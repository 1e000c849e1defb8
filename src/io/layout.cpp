#include "io/layout.hpp"

#include <functional>
#include <numeric>

#include "algebra/su3.hpp"
#include "lattice/rank_grid.hpp"

namespace trefoil::detail {

int Layout::site_values() const {
  return std::accumulate(site_shape.begin(), site_shape.end(), 1, std::multiplies<>());
}

std::complex<double> Layout::decode_value(const char* bytes) const {
  const auto real = [&](const char* at) {
    return real_bytes == 8 ? decode<double>(at, order) : double{decode<float>(at, order)};
  };
  return {real(bytes), complex ? real(bytes + real_bytes) : 0};
}

void Layout::decode_sites(std::span<std::complex<double>> values, std::string_view bytes) const {
  const auto stored = [&](std::size_t n) { return decode_value(&bytes[n * value_bytes()]); };
  if (site_shape == std::vector{4, 2, 3}) {
    for (std::size_t link = 0; link < values.size() / 9; ++link) {
      const auto top = tabulate<double, 2, 3>([&](int i, int j) {
        const std::complex<double> z = stored(6 * link + 3 * i + j);
        return Complex<double>{z.real(), z.imag()};
      });
      const ColourMatrix<double> u = stack(top, third_row(top));
      for (int k = 0; k < 9; ++k) values[9 * link + k] = {u[k].re, u[k].im};
    }
    return;
  }
  for (std::size_t n = 0; n < values.size(); ++n) values[n] = stored(time_first ? 9 * (n / 9 ^ 3) + n % 9 : n);
}

void Layout::encode_values(std::string& bytes, std::span<const std::complex<double>> values) const {
  bytes.resize(values.size() * value_bytes());
  const auto encode_as = [&]<class Real>(Real, std::endian stored_order) {
    char* at = bytes.data();
    for (const std::complex<double>& z : values) {
      at = encode(at, static_cast<Real>(z.real()), stored_order);
      at = encode(at, static_cast<Real>(z.imag()), stored_order);
    }
  };
  real_bytes == 8 ? encode_as(double{}, order) : encode_as(float{}, order);
}

void Layout::require_data_bytes(std::uint64_t bytes) const {
  require_valid_extents(extents);
  const std::uint64_t needed = static_cast<std::uint64_t>(product(extents)) * site_bytes();
  if (bytes == needed) return;
  fail("the file is {}: a lattice of {} in {}-bit precision takes {} bytes of data, but it has {}",
       bytes < needed ? "cut short" : "too long", to_text(extents), 8 * real_bytes, needed, bytes);
}

}  // namespace trefoil::detail
