#pragma once

#include "algebra/complex.hpp"

namespace trefoil::detail {

/// A small complex matrix, row by row. `Matrix{}` is zero.
template <class Real, int rows, int columns>
struct Matrix {
  static constexpr int size = rows * columns;
  Complex<Real> entries[size];

  TREFOIL_INLINE Complex<Real>& operator()(int i, int j) { return entries[i * columns + j]; }
  TREFOIL_INLINE const Complex<Real>& operator()(int i, int j) const { return entries[i * columns + j]; }
  TREFOIL_INLINE Complex<Real>& operator[](int k) { return entries[k]; }
  TREFOIL_INLINE const Complex<Real>& operator[](int k) const { return entries[k]; }
};

/// The matrix with the entries `entry(i, j)`.
template <class Real, int rows, int columns, class Entry>
TREFOIL_INLINE Matrix<Real, rows, columns> tabulate(const Entry& entry) {
  Matrix<Real, rows, columns> m;
  TREFOIL_UNROLL
  for (int i = 0; i < rows; ++i) {
    TREFOIL_UNROLL
    for (int j = 0; j < columns; ++j) m(i, j) = entry(i, j);
  }
  return m;
}

template <class Real, int n>
TREFOIL_INLINE Matrix<Real, n, n> identity() {
  return tabulate<Real, n, n>([](int i, int j) { return Complex<Real>{Real(i == j), 0}; });
}

template <class Real, int r, int c>
TREFOIL_INLINE Matrix<Real, r, c> operator+(const Matrix<Real, r, c>& a, const Matrix<Real, r, c>& b) {
  return tabulate<Real, r, c>([&](int i, int j) { return a(i, j) + b(i, j); });
}

template <class Real, int r, int c>
TREFOIL_INLINE Matrix<Real, r, c> operator-(const Matrix<Real, r, c>& a, const Matrix<Real, r, c>& b) {
  return tabulate<Real, r, c>([&](int i, int j) { return a(i, j) - b(i, j); });
}

template <class Real, int r, int c>
TREFOIL_INLINE Matrix<Real, r, c> operator-(const Matrix<Real, r, c>& a) {
  return tabulate<Real, r, c>([&](int i, int j) { return -a(i, j); });
}

template <class Real, int r, int c>
TREFOIL_INLINE Matrix<Real, r, c> operator*(Factor<Real> a, const Matrix<Real, r, c>& b) {
  return tabulate<Real, r, c>([&](int i, int j) { return a * b(i, j); });
}

template <class Real, int r, int c>
TREFOIL_INLINE Matrix<Real, r, c> operator*(const Complex<Real>& a, const Matrix<Real, r, c>& b) {
  return tabulate<Real, r, c>([&](int i, int j) { return a * b(i, j); });
}

template <class Real, int r, int c>
TREFOIL_INLINE Matrix<Real, c, r> transpose(const Matrix<Real, r, c>& a) {
  return tabulate<Real, c, r>([&](int i, int j) { return a(j, i); });
}

template <class Real, int r, int c>
TREFOIL_INLINE Matrix<Real, r, c> conj(const Matrix<Real, r, c>& a) {
  return tabulate<Real, r, c>([&](int i, int j) { return conj(a(i, j)); });
}

template <class Real, int r, int c>
TREFOIL_INLINE Matrix<Real, c, r> dagger(const Matrix<Real, r, c>& a) {
  return conj(transpose(a));
}

/// sum += a b
template <class Real, int r, int n, int c>
TREFOIL_INLINE void add_product(Matrix<Real, r, c>& sum, const Matrix<Real, r, n>& a, const Matrix<Real, n, c>& b) {
  TREFOIL_UNROLL
  for (int i = 0; i < r; ++i) {
    TREFOIL_UNROLL
    for (int k = 0; k < n; ++k) {
      TREFOIL_UNROLL
      for (int j = 0; j < c; ++j) add_product(sum(i, j), a(i, k), b(k, j));
    }
  }
}

template <class Real, int r, int n, int c>
TREFOIL_INLINE Matrix<Real, r, c> operator*(const Matrix<Real, r, n>& a, const Matrix<Real, n, c>& b) {
  Matrix<Real, r, c> product{};
  add_product(product, a, b);
  return product;
}

/// sum += a b
template <class Real, class Number, int r, int c>
TREFOIL_INLINE void add_scaled(Matrix<Real, r, c>& sum, const Complex<Number>& a, const Matrix<Real, r, c>& b) {
  const Complex<Real> factor{a.re, a.im};  // for each lane of a pack
  TREFOIL_UNROLL
  for (int k = 0; k < r * c; ++k) add_product(sum[k], factor, b[k]);
}

/// The same matrix for each lane of a pack.
template <class Lanes, class Real, int r, int c>
TREFOIL_INLINE Matrix<Lanes, r, c> spread(const Matrix<Real, r, c>& a) {
  return tabulate<Lanes, r, c>([&](int i, int j) { return Complex<Lanes>{a(i, j).re, a(i, j).im}; });
}

/// `a` on the sites where the condition holds, and `b` on the others.
template <class Condition, class Real, int r, int c>
TREFOIL_INLINE Matrix<Real, r, c> either(const Condition& condition, const Matrix<Real, r, c>& a,
                                         const Matrix<Real, r, c>& b) {
  return tabulate<Real, r, c>([&](int i, int j) {
    return Complex<Real>{select(condition, a(i, j).re, b(i, j).re), select(condition, a(i, j).im, b(i, j).im)};
  });
}

/// tr(a^dagger b)
template <class Real, int r, int c>
TREFOIL_INLINE Complex<Real> inner_product(const Matrix<Real, r, c>& a, const Matrix<Real, r, c>& b) {
  Complex<Real> sum{};
  TREFOIL_UNROLL
  for (int k = 0; k < r * c; ++k) add_product(sum, conj(a[k]), b[k]);
  return sum;
}

template <class Real, int r, int c>
TREFOIL_INLINE Real norm2(const Matrix<Real, r, c>& a) {
  return inner_product(a, a).re;
}

template <class Real, int n>
TREFOIL_INLINE Complex<Real> trace(const Matrix<Real, n, n>& a) {
  Complex<Real> sum{};
  TREFOIL_UNROLL
  for (int i = 0; i < n; ++i) sum = sum + a(i, i);
  return sum;
}

/// `count` rows of `a`, from `first` on.
template <int count, class Real, int r, int c>
TREFOIL_INLINE Matrix<Real, count, c> rows(const Matrix<Real, r, c>& a, int first) {
  return tabulate<Real, count, c>([&](int i, int j) { return a(first + i, j); });
}

/// `top` above `bottom`.
template <class Real, int r, int s, int c>
TREFOIL_INLINE Matrix<Real, r + s, c> stack(const Matrix<Real, r, c>& top, const Matrix<Real, s, c>& bottom) {
  return tabulate<Real, r + s, c>([&](int i, int j) { return i < r ? top(i, j) : bottom(i - r, j); });
}

template <int r, int c, class Real, int old_r, int old_c>
TREFOIL_INLINE Matrix<Real, r, c> reshape(const Matrix<Real, old_r, old_c>& a) {
  static_assert(r * c == old_r * old_c);
  return tabulate<Real, r, c>([&](int i, int j) { return a[i * c + j]; });
}

}  // namespace trefoil::detail
