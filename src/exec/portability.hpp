// Annotations for code that runs in kernels. They need no Kokkos header, so plain host code can share that code.
#pragma once

// A GPU inlines everything. A CPU does so within the few functions that are FLAT, which keeps builds short.
#if defined(__CUDACC__) || defined(__HIPCC__)
#define TREFOIL_INLINE __host__ __device__ __attribute__((always_inline)) inline
#define TREFOIL_FLAT TREFOIL_INLINE
#define TREFOIL_COLD __host__ __device__ __attribute__((noinline))
#else
#define TREFOIL_INLINE inline
#define TREFOIL_FLAT __attribute__((flatten, noinline))
#define TREFOIL_COLD __attribute__((noinline))
#endif

// Random123 marks its functions for CUDA by itself.
#if defined(__HIPCC__) && !defined(R123_CUDA_DEVICE)
#define R123_CUDA_DEVICE __host__ __device__
#endif

// An array stays in registers only if every index is known at compile time.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
#define TREFOIL_PRAGMA(text) _Pragma(#text)
#define TREFOIL_UNROLL_ON_GPU _Pragma("unroll")
#define TREFOIL_UNROLL_BY(count) TREFOIL_PRAGMA(unroll count)
#else
#define TREFOIL_UNROLL_ON_GPU
#define TREFOIL_UNROLL_BY(count)
#endif
#define TREFOIL_NO_UNROLL TREFOIL_UNROLL_BY(1)
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#define TREFOIL_UNROLL _Pragma("GCC unroll 32")
#else
#define TREFOIL_UNROLL TREFOIL_UNROLL_ON_GPU
#endif

namespace trefoil::detail {

/// std::array, whose members a GPU cannot call.
template <class T, int size>
struct Array {
  T values[size];

  TREFOIL_INLINE constexpr T& operator[](int i) { return values[i]; }
  TREFOIL_INLINE constexpr const T& operator[](int i) const { return values[i]; }
};

/// `four[i]` for an index known only at run time, without sending the array to memory.
template <class T>
TREFOIL_INLINE T pick(const Array<T, 4>& four, int i) {
  const T a = four[0];
  const T b = four[1];
  const T c = four[2];
  const T d = four[3];
  return i < 2 ? (i == 0 ? a : b) : (i == 2 ? c : d);
}

}  // namespace trefoil::detail
