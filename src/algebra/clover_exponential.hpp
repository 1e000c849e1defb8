// The exponential of a traceless Hermitian 6x6 matrix K, and its derivative. By Cayley and Hamilton, any power of K is
// a polynomial of degree 5 in K. So Horner's scheme for the Taylor series runs on six coefficients, not on matrices.
#pragma once

#include "algebra/clover.hpp"

namespace trefoil::detail {

/// Of two powers of one Hermitian matrix. Half of the product gives the rest.
template <class Real>
TREFOIL_INLINE ChiralMatrix<Real> hermitian_product(const ChiralMatrix<Real>& a, const ChiralMatrix<Real>& b) {
  const ChiralMatrix<Real> m = a * b;
  return tabulate<Real, 6, 6>([&](int i, int j) {
    return i < j ? m(i, j) : i > j ? conj(m(j, i)) : Complex<Real>{m(i, i).re, 0};
  });
}

template <class Real>
class CloverExponential {
 public:
  /// The factors of K^0 to K^5.
  using Polynomial = Array<Real, 6>;

  /// Takes K^2 and K^3.
  TREFOIL_INLINE CloverExponential(const ChiralMatrix<Real>& k2, const ChiralMatrix<Real>& k3) {
    // Newton's identities
    const Real t2 = trace(k2).re;
    const Real t3 = trace(k3).re;
    const Real t4 = norm2(k2);
    const Real t6 = norm2(k3);
    c_[4] = -t2 / 2;
    c_[3] = -t3 / 3;
    c_[2] = -(t4 + c_[4] * t2) / 4;
    c_[1] = -(inner_product(k2, k3).re + c_[4] * t3 + c_[3] * t2) / 5;
    c_[0] = -(t6 + c_[4] * t4 + c_[3] * t3 + c_[2] * t2) / 6;

    const Real bound = cbrt(sqrt(t6));  // on the eigenvalues
    const Real negligible = sizeof(Real) == 8 ? 1e-17 : 1e-8;
    for (Real next = bound; next > negligible && order_ < max_order; next *= bound / order_) ++order_;
  }

  /// exp(K) - 1
  [[nodiscard]] TREFOIL_INLINE Polynomial minus_one() const {
    Polynomial q{1};
    for (int n = order_; n > 0; --n) {
      q = times_k(q, Real(1) / n);
      if (n > 1) q[0] += 1;
    }
    return q;
  }

  /// exp(z) = remainder(z) + quotient(z) c(z), where c is the characteristic polynomial.
  struct Division {
    Polynomial remainder;
    Polynomial quotient;  ///< itself reduced by c
  };

  [[nodiscard]] TREFOIL_INLINE Division divided() const {
    Division d{{1}, {}};
    for (int n = order_; n > 0; --n) {
      const Real factor = Real(1) / n;
      d.quotient = times_k(d.quotient, factor);
      d.quotient[0] += factor * d.remainder[5];
      d.remainder = times_k(d.remainder, factor);
      d.remainder[0] += 1;
    }
    return d;
  }

  /// c, without its leading 1.
  [[nodiscard]] TREFOIL_INLINE const Polynomial& characteristic() const { return c_; }

 private:
  static constexpr int max_order = 200;

  /// factor K p
  [[nodiscard]] TREFOIL_INLINE Polynomial times_k(const Polynomial& p, Real factor) const {
    Polynomial product;
    TREFOIL_UNROLL
    for (int i = 0; i < 6; ++i) product[i] = factor * ((i > 0 ? p[i - 1] : 0) - p[5] * c_[i]);
    return product;
  }

  Polynomial c_{};  ///< K^6 + sum c_i K^i = 0
  int order_ = 1;   ///< of the series
};

}  // namespace trefoil::detail
