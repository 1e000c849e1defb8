#pragma once

#include <type_traits>

#include "algebra/pack.hpp"

namespace trefoil::detail {

template <class Real>
struct Complex {
  Real re;
  Real im;
};

/// A real factor that takes no part in template deduction, so that literals fit either precision.
template <class Real>
using Factor = std::type_identity_t<Real>;

template <class Real>
TREFOIL_INLINE Complex<Real> operator+(const Complex<Real>& a, const Complex<Real>& b) {
  return {a.re + b.re, a.im + b.im};
}

template <class Real>
TREFOIL_INLINE Complex<Real> operator-(const Complex<Real>& a, const Complex<Real>& b) {
  return {a.re - b.re, a.im - b.im};
}

template <class Real>
TREFOIL_INLINE Complex<Real> operator-(const Complex<Real>& a) {
  return {-a.re, -a.im};
}

template <class Real>
TREFOIL_INLINE Complex<Real> operator*(Factor<Real> a, const Complex<Real>& b) {
  return {a * b.re, a * b.im};
}

template <class Real>
TREFOIL_INLINE Complex<Real> operator*(const Complex<Real>& a, const Complex<Real>& b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/// sum += a b, in the order that compiles to four fused multiply-adds.
template <class Real>
TREFOIL_INLINE void add_product(Complex<Real>& sum, const Complex<Real>& a, const Complex<Real>& b) {
  sum = {sum.re + a.re * b.re - a.im * b.im, sum.im + a.re * b.im + a.im * b.re};
}

template <class Real>
TREFOIL_INLINE Complex<Real> conj(const Complex<Real>& a) {
  return {a.re, -a.im};
}

template <class Real>
TREFOIL_INLINE Complex<Real> times_i(const Complex<Real>& a) {
  return {-a.im, a.re};
}

template <class Real>
TREFOIL_INLINE Real norm2(const Complex<Real>& a) {
  return a.re * a.re + a.im * a.im;
}

template <class Real>
TREFOIL_INLINE Complex<Real> reciprocal(const Complex<Real>& a) {
  return (1 / norm2(a)) * conj(a);
}

}  // namespace trefoil::detail
