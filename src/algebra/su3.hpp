// Colour matrices: the group SU(3) and its algebra.
#pragma once

#include <algorithm>
#include <cmath>

#include "algebra/matrix.hpp"

namespace trefoil::detail {

template <class Real>
using ColourMatrix = Matrix<Real, 3, 3>;
template <class Real>
using ColourVector = Matrix<Real, 1, 3>;

/// The row that completes two orthonormal rows to a matrix in SU(3).
template <class Real>
TREFOIL_INLINE ColourVector<Real> third_row(const Matrix<Real, 2, 3>& a) {
  return tabulate<Real, 1, 3>([&](int, int j) {
    Complex<Real> cross = a(0, (j + 1) % 3) * a(1, (j + 2) % 3);
    add_product(cross, -a(0, (j + 2) % 3), a(1, (j + 1) % 3));
    return conj(cross);
  });
}

template <class Real>
TREFOIL_INLINE Complex<Real> determinant(const ColourMatrix<Real>& u) {
  return inner_product(third_row(rows<2>(u, 0)), rows<1>(u, 2));
}

/// Gram-Schmidt on the first two rows; the third follows from them.
template <class Real>
TREFOIL_INLINE ColourMatrix<Real> project_su3(const ColourMatrix<Real>& m) {
  ColourVector<Real> a = rows<1>(m, 0);
  ColourVector<Real> b = rows<1>(m, 1);
  a = (1 / square_root(norm2(a))) * a;
  b = b - inner_product(a, b) * a;
  b = (1 / square_root(norm2(b))) * b;
  return stack(stack(a, b), third_row(stack(a, b)));
}

/// The Frobenius norm of U U^dagger - 1, and abs(det U - 1).
template <class Real>
TREFOIL_FLAT Array<Real, 2> distance_from_su3(const ColourMatrix<Real>& u) {
  return {square_root(norm2(u * dagger(u) - identity<Real, 3>())),
          square_root(norm2(determinant(u) - Complex<Real>{1, 0}))};
}

inline double worst(const Array<double, 2>& distance) { return std::max(distance[0], distance[1]); }

/// An anti-Hermitian colour matrix as 9 reals: entries (0,1), (0,2), (1,2), then the diagonal's imaginary parts.
template <class Real>
struct AntiHermitian {
  Array<Real, 9> reals;

  TREFOIL_INLINE Complex<Real> operator()(int i, int j) const {
    if (i == j) return {0, reals[6 + i]};
    const int k = 2 * (i + j - 1);
    return {i < j ? reals[k] : -reals[k], reals[k + 1]};
  }
};

/// (m - m^dagger) / 2
template <class Real>
TREFOIL_INLINE AntiHermitian<Real> anti_hermitian_part(const ColourMatrix<Real>& m) {
  const Complex<Real> a = Real(0.5) * (m(0, 1) - conj(m(1, 0)));
  const Complex<Real> b = Real(0.5) * (m(0, 2) - conj(m(2, 0)));
  const Complex<Real> c = Real(0.5) * (m(1, 2) - conj(m(2, 1)));
  return {{a.re, a.im, b.re, b.im, c.re, c.im, m(0, 0).im, m(1, 1).im, m(2, 2).im}};
}

/// The traceless anti-Hermitian part.
template <class Real>
TREFOIL_INLINE AntiHermitian<Real> su3_part(const ColourMatrix<Real>& m) {
  AntiHermitian<Real> a = anti_hermitian_part(m);
  const Real mean = trace(m).im * Real(1.0 / 3);
  TREFOIL_UNROLL
  for (int i = 6; i < 9; ++i) a.reals[i] -= mean;
  return a;
}

template <class Real>
TREFOIL_INLINE ColourMatrix<Real> to_matrix(const AntiHermitian<Real>& a) {
  return tabulate<Real, 3, 3>(a);
}

/// Whether m is traceless and anti-Hermitian, up to rounding in single precision.
template <class Real>
TREFOIL_INLINE auto is_in_algebra(const ColourMatrix<Real>& m) {
  return norm2(m - to_matrix(su3_part(m))) <= 1e-10 * norm2(m);
}

template <class Real>
TREFOIL_INLINE AntiHermitian<Real> operator+(AntiHermitian<Real> a, const AntiHermitian<Real>& b) {
  TREFOIL_UNROLL
  for (int k = 0; k < 9; ++k) a.reals[k] += b.reals[k];
  return a;
}

template <class Real>
TREFOIL_INLINE AntiHermitian<Real> operator*(Factor<Real> a, AntiHermitian<Real> b) {
  TREFOIL_UNROLL
  for (int k = 0; k < 9; ++k) b.reals[k] *= a;
  return b;
}

template <class Real>
TREFOIL_INLINE AntiHermitian<Real> operator-(const AntiHermitian<Real>& a, const AntiHermitian<Real>& b) {
  return a + Real(-1) * b;
}

/// sum += a b. A compiler may not drop products with the zeros on b's diagonal, so they are left out here.
template <class Real>
TREFOIL_INLINE void add_product(ColourMatrix<Real>& sum, const ColourMatrix<Real>& a, const AntiHermitian<Real>& b) {
  sum = tabulate<Real, 3, 3>([&](int i, int j) {
    Complex<Real> entry = sum(i, j) + b(j, j).im * times_i(a(i, j));
    add_product(entry, a(i, (j + 1) % 3), b((j + 1) % 3, j));
    add_product(entry, a(i, (j + 2) % 3), b((j + 2) % 3, j));
    return entry;
  });
}

/// sum += a b, as -(b^dagger a)^dagger.
template <class Real>
TREFOIL_INLINE void add_product(ColourMatrix<Real>& sum, const AntiHermitian<Real>& a, const ColourMatrix<Real>& b) {
  ColourMatrix<Real> adjoint = dagger(sum);
  add_product(adjoint, -dagger(b), a);
  sum = dagger(adjoint);
}

/// exp(x) for traceless x, to rounding. By Cayley-Hamilton, x^3 = t x + d with t = tr x^2 / 2 and d = det x, so the
/// Taylor series needs only the coefficients of 1, x and x^2. Unlike the closed form it has no special cases.
template <class Real = double>
TREFOIL_FLAT ColourMatrix<Real> exponential(const AntiHermitian<Real>& generator) {
  ColourMatrix<Real> x = to_matrix(generator);
  Like<int, Real> halvings = 0;
  for (int round = 0; round < 64 && any(norm2(x) > 1); ++round) {
    halvings += select(norm2(x) > 1, 1, 0);
    x = select(norm2(x) > 1, 0.5, 1.0) * x;
  }
  const ColourMatrix<Real> square = x * x;
  const Complex<Real> t = 0.5 * trace(square);
  const Complex<Real> d = determinant(x);
  Array<Complex<Real>, 3> c{{{1, 0}, {0, 0}, {0, 0}}};
  TREFOIL_UNROLL
  for (int n = 17; n > 0; --n) {  // Horner: c <- 1 + x c / n
    const double r = 1.0 / n;
    c = {{Complex<Real>{1, 0} + r * (d * c[2]), r * (c[0] + t * c[2]), r * c[1]}};
  }
  ColourMatrix<Real> u = c[0] * identity<Real, 3>() + c[1] * x + c[2] * square;
  for (; any(halvings > 0); halvings -= 1) u = either(halvings > 0, u * u, u);
  return u;
}

}  // namespace trefoil::detail
