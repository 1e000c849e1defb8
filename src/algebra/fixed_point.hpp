// Numbers in (-1, 1] as 16 bits. They are the low bits of the float 257 - x, whose spacing is 2^-15, so converting
// takes one bit operation and one addition. A GPU's own integer conversions run at an eighth of that rate.
#pragma once

#include <cmath>
#include <cstdint>

#include "algebra/pack.hpp"

namespace trefoil::detail {

/// Half 0 or 1 of a word, times a scale from `short_scale`, or 1.
TREFOIL_INLINE float from_fixed_point(std::uint32_t word, int half, float scale = 1) {
  constexpr std::uint32_t bits_of_256 = 0x43800000;
  return scaled_difference(scale, 257, same_bits<float>(with_low_half(bits_of_256, word, half)));
}

/// A scale rounded up to 15 significant bits. Then 257 times it is exact, and a GPU scales in the same instruction.
/// That product overflows above 1.3e36.
TREFOIL_INLINE float short_scale(float scale) {
  const auto bits = same_bits<std::uint32_t>(scale);
  return bits >= 0x7f800000 ? scale : same_bits<float>((bits + 0x1ff) & ~0x1ffU);
}

TREFOIL_INLINE std::uint32_t to_fixed_point(float x) {
  return same_bits<std::uint32_t>(fminf(fmaxf(257 - x, 256), 258 - 0x1p-15F)) & 0xffff;
}

/// The largest absolute value, or a NaN if there is one: their bit patterns are in that order.
template <class Real, int count>
TREFOIL_INLINE float largest_magnitude(const Array<Real, count>& values) {
  std::uint32_t largest = 0;
  TREFOIL_UNROLL
  for (int k = 0; k < count; ++k) {
    const std::uint32_t bits = same_bits<std::uint32_t>(static_cast<float>(values[k])) & 0x7fffffff;
    largest = bits > largest ? bits : largest;
  }
  return same_bits<float>(largest);
}

}  // namespace trefoil::detail
