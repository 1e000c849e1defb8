// Numbers in (-1, 1] as 16 bits. They are the low bits of the float 257 - x, whose spacing is 2^-15, so converting
// takes one bit operation and one addition. A GPU's own integer conversions run at an eighth of that rate.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "core/portability.hpp"

namespace trefoil::detail {

template <class To, class From>
TREFOIL_INLINE To same_bits(const From& from) {
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

/// Half 0 or 1 of a word.
TREFOIL_INLINE float from_fixed_point(std::uint32_t word, int half) {
  constexpr std::uint32_t bits_of_256 = 0x43800000;
#ifdef __CUDA_ARCH__
  return 257 - same_bits<float>(__byte_perm(word, bits_of_256, half == 0 ? 0x7610 : 0x7632));
#else
  return 257 - same_bits<float>(bits_of_256 | (word >> (16 * half) & 0xffff));
#endif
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
