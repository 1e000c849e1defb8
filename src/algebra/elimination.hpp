// Gaussian elimination on the 6x6 blocks of the site term, which can be indefinite and, with a twist, are not
// Hermitian. A run-time pivot index would move a block from registers to memory, so the fast routines take the
// diagonal as it comes. They say whether that was safe; if not, the caller turns to `invert_with_pivoting`.
#pragma once

#include <limits>

#include "algebra/clover.hpp"

namespace trefoil::detail {

/// Threshold pivoting accepts a pivot if no multiplier below it exceeds 2, which bounds the growth of rounding
/// errors. Small pivots are declined too, so that one routine alone decides what is singular.
template <class Real>
TREFOIL_INLINE bool is_safe_pivot(const ChiralMatrix<Real>& a, int k) {
  const Real pivot = norm2(a(k, k));
  auto safe = pivot > Real(1e-3);
  TREFOIL_UNROLL_ON_GPU
  for (int i = k + 1; i < 6; ++i) safe &= norm2(a(i, k)) <= 4 * pivot;
  return all(safe);
}

/// h <- a^-1 h, for each of the `halves`. Returns false, with those spoilt, if `a` needs pivoting.
template <class Real, int width>
TREFOIL_INLINE bool try_solve(ChiralMatrix<Real> a, Array<HalfSpinor<Real>, width>& halves) {
  bool safe = true;
  TREFOIL_UNROLL_ON_GPU
  for (int k = 0; k < 6; ++k) {
    safe &= is_safe_pivot(a, k);
    const Complex<Real> inverse = reciprocal(a(k, k));
    for (HalfSpinor<Real>& h : halves.values) h[k] = inverse * h[k];
    TREFOIL_UNROLL_ON_GPU
    for (int j = k + 1; j < 6; ++j) a(k, j) = inverse * a(k, j);
    TREFOIL_UNROLL_ON_GPU
    for (int i = k + 1; i < 6; ++i) {
      for (HalfSpinor<Real>& h : halves.values) add_product(h[i], -a(i, k), h[k]);
      TREFOIL_UNROLL_ON_GPU
      for (int j = k + 1; j < 6; ++j) add_product(a(i, j), -a(i, k), a(k, j));
    }
  }
  TREFOIL_UNROLL_ON_GPU
  for (int k = 4; k >= 0; --k) {
    TREFOIL_UNROLL_ON_GPU
    for (int j = k + 1; j < 6; ++j) {
      for (HalfSpinor<Real>& h : halves.values) add_product(h[k], -a(k, j), h[j]);
    }
  }
  return safe;
}

/// `try_solve` at half the cost, for a Hermitian matrix. It succeeds if that is positive, where any multiplier is safe.
template <class Real>
TREFOIL_INLINE bool try_solve_positive(ChiralMatrix<Real> a, HalfSpinor<Real>& h) {
  auto safe = Real(1) > Real(0);
  Array<Real, 6> inverse{};
  TREFOIL_UNROLL
  for (int k = 0; k < 6; ++k) {
    safe &= a(k, k).re > Real(0.03);
    inverse[k] = quick_reciprocal(a(k, k).re);
    TREFOIL_UNROLL
    for (int i = k + 1; i < 6; ++i) {
      const Complex<Real> factor = -inverse[k] * conj(a(k, i));
      add_product(h[i], factor, h[k]);
      TREFOIL_UNROLL
      for (int j = i; j < 6; ++j) add_product(a(i, j), factor, a(k, j));
    }
  }
  TREFOIL_UNROLL
  for (int k = 5; k >= 0; --k) {
    TREFOIL_UNROLL
    for (int j = k + 1; j < 6; ++j) add_product(h[k], -a(k, j), h[j]);
    h[k] = inverse[k] * h[k];
  }
  return all(safe);
}

/// Step k of the Gauss-Jordan inversion in place.
template <class Real>
TREFOIL_INLINE void sweep_column(ChiralMatrix<Real>& a, int k) {
  const Complex<Real> inverse = reciprocal(a(k, k));
  TREFOIL_UNROLL_ON_GPU
  for (int j = 0; j < 6; ++j) a(k, j) = j == k ? inverse : inverse * a(k, j);
  TREFOIL_UNROLL_ON_GPU
  for (int i = 0; i < 6; ++i) {
    if (i == k) continue;
    const Complex<Real> factor = -a(i, k);
    a(i, k) = {};
    TREFOIL_UNROLL_ON_GPU
    for (int j = 0; j < 6; ++j) add_product(a(i, j), factor, a(k, j));
  }
}

template <class Real>
struct Inverse {
  ChiralMatrix<Real> matrix;
  double determinant2 = 1;  ///< abs(det)^2 of the original; 0 if that is singular to working precision
};

/// Inverts `a` in place, and shows each pivot to `note`. Returns false, with `a` spoilt, if it needs pivoting.
template <class Real, class Note>
TREFOIL_FLAT bool try_invert(ChiralMatrix<Real>& a, const Note& note) {
  bool safe = true;
  TREFOIL_UNROLL_ON_GPU
  for (int k = 0; k < 6; ++k) {
    safe &= is_safe_pivot(a, k);
    note(a(k, k));
    sweep_column(a, k);
  }
  return safe;
}

template <class Real>
inline constexpr Real rounding_level = 32 * std::numeric_limits<Real>::epsilon();

template <class Real>
TREFOIL_INLINE void exchange(Complex<Real>& a, Complex<Real>& b) {
  const Complex<Real> old = a;
  a = b;
  b = old;
}

/// Gauss-Jordan with partial pivoting. The block counts as singular if a pivot is lost in the rounding errors of
/// its entries, which were formed as 1 + something.
template <class Real>
TREFOIL_INLINE Inverse<Real> invert_with_pivoting(const ChiralMatrix<Real>& block) {
  Inverse<Real> result{block};
  ChiralMatrix<Real>& a = result.matrix;
  const Real negligible = rounding_level<Real> * rounding_level<Real> * (1 + norm2(block));
  Array<int, 6> partner{};
  TREFOIL_NO_UNROLL
  for (int k = 0; k < 6; ++k) {
    partner[k] = k;
    for (int i = k + 1; i < 6; ++i) {
      if (norm2(a(i, k)) > norm2(a(partner[k], k))) partner[k] = i;
    }
    for (int j = 0; j < 6; ++j) exchange(a(k, j), a(partner[k], j));
    const Real pivot = norm2(a(k, k));
    result.determinant2 = pivot > negligible ? result.determinant2 * pivot : 0;
    sweep_column(a, k);
  }
  TREFOIL_NO_UNROLL
  for (int k = 5; k >= 0; --k) {
    for (int i = 0; i < 6; ++i) exchange(a(i, k), a(i, partner[k]));
  }
  return result;
}

}  // namespace trefoil::detail
