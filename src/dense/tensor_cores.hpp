// On tensor cores, a warp's product of complex 8x4 and 4x8 matrices.
//
// With g = lane / 4 and t = lane % 4, a lane gives a(g, t) and b(t, g), and gets entries (g, 2 t) and (g, 2 t + 1).
#pragma once

#include "algebra/complex.hpp"

namespace trefoil::detail {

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
TREFOIL_INLINE void multiply_add(const EntryPair<double>& sum, const Fragment<double>& a, const Fragment<double>& b) {
  tensor_core_product(sum.re0, sum.re1, a.z.re, b.z.re);
  tensor_core_product(sum.im0, sum.im1, a.z.im, b.z.re);
  tensor_core_product(sum.re0, sum.re1, -a.z.im, b.z.im);
  tensor_core_product(sum.im0, sum.im1, a.z.re, b.z.im);
}

/// c += a b in TF32. The real 16x8 factor is [[Re a, -Im a], [Im a, Re a]].
TREFOIL_INLINE void add_in_tf32(Array<float, 4>& c, const Complex<float>& a, const Complex<float>& b) {
  const auto bits = [](float real) { return same_bits<std::uint32_t>(real); };
  tensor_core_product(c, {bits(a.re), bits(a.im), bits(a.im) ^ 0x80000000, bits(a.re)}, {bits(b.re), bits(b.im)});
}

/// Tensor cores truncate their sums, which would bias a long one, so each product starts from zero and is added by the
/// ordinary unit.
TREFOIL_INLINE void multiply_add(const EntryPair<float>& sum, const Fragment<float>& a, const Fragment<float>& b) {
  Array<float, 4> c{};
  add_in_tf32(c, a.low, b.high);
  add_in_tf32(c, a.high, b.low);
  add_in_tf32(c, a.high, b.high);
  sum.re0 += c[0];
  sum.re1 += c[1];
  sum.im0 += c[2];
  sum.im1 += c[3];
}

/// With one product in place of three, and so only to three digits.
TREFOIL_INLINE void multiply_add_roughly(const EntryPair<float>& sum, const Fragment<float>& a,
                                         const Fragment<float>& b) {
  Array<float, 4> c{sum.re0, sum.re1, sum.im0, sum.im1};
  add_in_tf32(c, a.high, b.high);
  sum.re0 = c[0];
  sum.re1 = c[1];
  sum.im0 = c[2];
  sum.im1 = c[3];
}

}  // namespace trefoil::detail
