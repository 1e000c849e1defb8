#pragma once

#include <cmath>
#include <cstdint>

#include "algebra/matrix.hpp"

#define R123_USE_SSE 0
#include <Random123/philox.h>

namespace trefoil::detail {

/// Keeps fields apart that are drawn with one seed for different ends. The values are part of every stream.
enum class Purpose : std::uint32_t {
  spinor = 1,
  momentum = 2,
  links = 3,
  heatbath = 4,
  replacement = 5,
  metropolis = 6,
  seed = 7,
  start = 8,
  pseudofermion = 9,
  source = 10,
  measurement = 11
};

/// Counter-based random numbers (Philox-4x32-10). They depend on the seed, the purpose, the global site, the part
/// of the site, the step of the simulation and the number of earlier draws alone, so every rank grid and backend draws
/// the same.
class RandomStream {
 public:
  TREFOIL_INLINE RandomStream(std::uint64_t seed, Purpose purpose, std::int64_t site, int part, std::uint32_t step = 0)
      : key_{{low(seed), low(seed >> 32)}},
        counter_{{low(site), static_cast<std::uint32_t>(purpose) << 24 | low(site >> 32), low(part) << 16, step}} {}

  /// Two numbers in (0, 1).
  TREFOIL_INLINE Array<double, 2> uniform() {
    const philox4x32_ctr_t words = next();
    return {fraction(words.v[0], words.v[1]), fraction(words.v[2], words.v[3])};
  }

  TREFOIL_INLINE std::uint64_t bits() {
    const philox4x32_ctr_t words = next();
    return std::uint64_t{words.v[0]} << 32 | words.v[1];
  }

  /// Distributed as exp(-abs(z)^2).
  TREFOIL_INLINE Complex<double> gaussian() {
    const Array<double, 2> u = uniform();
    const double angle = 2 * M_PI * u[1];
    return std::sqrt(-std::log(u[0])) * Complex<double>{std::cos(angle), std::sin(angle)};
  }

  template <int rows, int columns>
  TREFOIL_INLINE Matrix<double, rows, columns> gaussian_matrix() {
    Matrix<double, rows, columns> m;
    TREFOIL_NO_UNROLL
    for (int k = 0; k < rows * columns; ++k) m[k] = gaussian();
    return m;
  }

 private:
  TREFOIL_INLINE philox4x32_ctr_t next() {
    const philox4x32_ctr_t words = philox4x32_R(10, counter_, key_);
    ++counter_.v[2];
    return words;
  }
  static TREFOIL_INLINE std::uint32_t low(std::uint64_t bits) { return static_cast<std::uint32_t>(bits); }
  static TREFOIL_INLINE double fraction(std::uint64_t high, std::uint64_t rest) {
    return (static_cast<double>(high << 20 | rest >> 12) + 0.5) * 0x1p-52;
  }

  philox4x32_key_t key_;
  philox4x32_ctr_t counter_;
};

}  // namespace trefoil::detail
