// The only arithmetic that is particular to CUDA: a warp's product of complex 8x4 and 4x8 matrices.
//
// With g = lane / 4 and t = lane % 4, a lane gives a(g, t) and b(t, g), and gets entries (g, 2 t) and (g, 2 t + 1).
// See "Matrix Fragments for mma.m8n8k4" and "mma.m16n8k8" in NVIDIA's PTX manual.
#pragma once

#include "algebra/complex.hpp"
#include "field/fixed_point.hpp"

namespace trefoil::detail {

#if defined(KOKKOS_ARCH_AMPERE80) || defined(KOKKOS_ARCH_AMPERE86) || defined(KOKKOS_ARCH_ADA89) || \
    defined(KOKKOS_ARCH_HOPPER) || defined(KOKKOS_ARCH_BLACKWELL)
inline constexpr bool compiled_for_tensor_cores = true;
#else
inline constexpr bool compiled_for_tensor_cores = false;
#endif

/// A lane's entry of a factor.
template <class Real>
struct Fragment;

template <>
struct Fragment<double> {
  Complex<double> z;

  static TREFOIL_INLINE Fragment of(const Complex<double>& value) { return {value}; }
};

/// TF32 has 11 significant bits, so a float is split into two of them.
template <>
struct Fragment<float> {
  Complex<float> high;
  Complex<float> low;

  static TREFOIL_INLINE Fragment of(const Complex<float>& z) {
    const auto rounded = [](float x) { return same_bits<float>((same_bits<std::uint32_t>(x) + 0x1000) & 0xffffe000); };
    const Complex<float> leading{rounded(z.re), rounded(z.im)};
    return {leading, z - leading};
  }
};

/// Two neighbouring entries of a row.
template <class Real>
struct EntryPair {
  Real& re0;
  Real& re1;
  Real& im0;
  Real& im1;
};

/// sum += a b
TREFOIL_INLINE void multiply_add([[maybe_unused]] const EntryPair<double>& sum,
                                 [[maybe_unused]] const Fragment<double>& a,
                                 [[maybe_unused]] const Fragment<double>& b) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const auto add = [](double& c0, double& c1, double x, double y) {
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                 : "+d"(c0), "+d"(c1)
                 : "d"(x), "d"(y));
  };
  add(sum.re0, sum.re1, a.z.re, b.z.re);
  add(sum.im0, sum.im1, a.z.im, b.z.re);
  add(sum.re0, sum.re1, -a.z.im, b.z.im);
  add(sum.im0, sum.im1, a.z.re, b.z.im);
#endif
}

/// The real 16x8 factor is [[Re a, -Im a], [Im a, Re a]]. Tensor cores truncate their sums, which would bias a long
/// one, so each product starts from zero and is added by the ordinary unit.
TREFOIL_INLINE void multiply_add([[maybe_unused]] const EntryPair<float>& sum,
                                 [[maybe_unused]] const Fragment<float>& a, [[maybe_unused]] const Fragment<float>& b) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  Array<float, 4> c{};
  const auto add = [&](const Complex<float>& x, const Complex<float>& y) {
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%4}, {%7,%8}, {%0,%1,%2,%3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(__float_as_uint(x.re)), "r"(__float_as_uint(x.im)), "r"(__float_as_uint(x.im) ^ 0x80000000),
          "r"(__float_as_uint(y.re)), "r"(__float_as_uint(y.im)));
  };
  add(a.low, b.high);
  add(a.high, b.low);
  add(a.high, b.high);
  sum.re0 += c[0];
  sum.re1 += c[1];
  sum.im0 += c[2];
  sum.im1 += c[3];
#endif
}

}  // namespace trefoil::detail
