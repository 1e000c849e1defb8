// Single instructions that a backend may have. Each has a plain equivalent, but for the tensor cores.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "exec/portability.hpp"

namespace trefoil::detail {

template <class To, class From>
TREFOIL_INLINE To same_bits(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
#ifdef __HIPCC__  // where memcpy is a function of the host
  __builtin_memcpy(static_cast<void*>(&to), &from, sizeof(To));
#else
  memcpy(static_cast<void*>(&to), &from, sizeof(To));
#endif
  return to;
}

/// 1 / x for x of order 1, to a rounding error or two.
template <class Real>
TREFOIL_INLINE Real quick_reciprocal(Real x) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Real, float>) return __fdividef(1, x);
#endif
  return 1 / x;
}

/// scale (a - b), where both scale a and a - b are exact.
TREFOIL_INLINE float scaled_difference(float scale, float a, float b) {
#ifdef __CUDA_ARCH__
  return fmaf(-scale, b, a * scale);
#else
  return scale * (a - b);
#endif
}

/// The upper 16 bits of `high`, followed by half 0 or 1 of `word`.
TREFOIL_INLINE std::uint32_t with_low_half(std::uint32_t high, std::uint32_t word, int half) {
#ifdef __CUDA_ARCH__
  return __byte_perm(word, high, half == 0 ? 0x7610 : 0x7632);
#else
  return (high & 0xffff0000) | (word >> (16 * half) & 0xffff);
#endif
}

/// Whether what is loaded is worth its place in the caches.
enum class Reuse { likely, none };

template <Reuse reuse, class Chunk>
TREFOIL_INLINE Chunk fetch(const Chunk& chunk) {
#ifdef __CUDA_ARCH__
  if constexpr (reuse == Reuse::none && sizeof(Chunk) == 16) {
    return same_bits<Chunk>(__ldcs(reinterpret_cast<const uint4*>(&chunk)));
  }
#endif
  return chunk;
}

/// Asks for memory to be brought into a GPU's L2 cache, or into all caches of a CPU.
TREFOIL_INLINE void prefetch([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
#elif defined(TREFOIL_SIMD)
  __builtin_prefetch(address);
#endif
}

/// Keeps the compiler from putting off the work that gives this vector. That takes the 32 registers of AVX-512.
template <class Vector>
void compute_now([[maybe_unused]] Vector& x) {
#if defined(TREFOIL_SIMD) && defined(__AVX512F__)
  asm volatile("" : "+v"(x));
#endif
}

// NVIDIA's tensor cores, from Ampere on. All lanes of a warp make the call. See "Matrix Fragments for mma.m8n8k4" and
// "mma.m16n8k8" in the PTX manual.

/// c += a b, for a lane's entries of real 8x4 and 4x8 matrices.
TREFOIL_INLINE void tensor_core_product([[maybe_unused]] double& c0, [[maybe_unused]] double& c1,
                                        [[maybe_unused]] double a, [[maybe_unused]] double b) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
               : "+d"(c0), "+d"(c1)
               : "d"(a), "d"(b));
#endif
}

/// The same in TF32, for 16x8 and 8x8 matrices.
TREFOIL_INLINE void tensor_core_product([[maybe_unused]] Array<float, 4>& c,
                                        [[maybe_unused]] const Array<std::uint32_t, 4>& a,
                                        [[maybe_unused]] const Array<std::uint32_t, 2>& b) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#endif
}

}  // namespace trefoil::detail
