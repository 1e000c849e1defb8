// A matrix in SU(3) as 8 reals in [-1, 1]. Unlike the usual choice of two phases and three entries, this has no
// singular point, so unit links are as good as any.
//
// Row 0 is a point a on the sphere S^5. The Householder reflection H that takes (1, 0, 0) to -a makes row 1 equal to
// H (0, alpha, beta), with (alpha, beta) on S^3. Each point is stored by its stereographic coordinates, taken from the
// pole that it is further from.
#pragma once

#include "algebra/su3.hpp"

namespace trefoil::detail {

template <class Real, int n>
struct SpherePoint {
  Matrix<Real, 1, n> z;  ///< with Re z[0] >= 0
  Real sign;             ///< the point is sign z

  // The first coordinate is shifted away from zero, so that it can carry the sign.
  static constexpr Real shift = 1.03125;

  static TREFOIL_INLINE SpherePoint of(const Matrix<Real, 1, n>& point) {
    const Real s = point[0].re < 0 ? -1 : 1;
    return {s * point, s};
  }

  /// To 2 n - 1 reals.
  TREFOIL_INLINE void encode(Array<Real, 8>& r, int first) const {
    const Real scale = 1 / (1 + z[0].re);
    r[first] = sign * (scale * z[0].im + shift) / (2 * shift);
    TREFOIL_UNROLL
    for (int k = 1; k < n; ++k) {
      r[first + 2 * k - 1] = scale * z[k].re;
      r[first + 2 * k] = scale * z[k].im;
    }
  }

  static TREFOIL_INLINE SpherePoint decode(const Array<Real, 8>& r, int first) {
    const auto flat = tabulate<Real, 1, n>([&](int, int k) {
      if (k == 0) return Complex<Real>{0, 2 * shift * std::abs(r[first]) - shift};
      return Complex<Real>{r[first + 2 * k - 1], r[first + 2 * k]};
    });
    const Real scale = 2 / (1 + norm2(flat));
    SpherePoint point{scale * flat, Real(r[first] < 0 ? -1 : 1)};
    point.z[0].re = scale - 1;
    return point;
  }
};

template <class Real>
TREFOIL_INLINE Array<Real, 8> to_eight_reals(const ColourMatrix<Real>& u) {
  const auto a = SpherePoint<Real, 3>::of(rows<1>(u, 0));
  const Complex<Real> along = u(1, 0) * reciprocal(Complex<Real>{1, 0} + a.z[0]);
  Array<Real, 8> r{};
  a.encode(r, 0);
  SpherePoint<Real, 2>::of({{u(1, 1) - along * a.z[1], u(1, 2) - along * a.z[2]}}).encode(r, 5);
  return r;
}

template <class Real>
TREFOIL_INLINE ColourMatrix<Real> from_eight_reals(const Array<Real, 8>& r) {
  const auto a = SpherePoint<Real, 3>::decode(r, 0);
  const auto b = SpherePoint<Real, 2>::decode(r, 5);
  const ColourVector<Real> v{{{0, 0}, b.sign * b.z[0], b.sign * b.z[1]}};
  ColourVector<Real> w = a.z;
  w[0].re += 1;
  const Complex<Real> along = (conj(w[1]) * v[1] + conj(w[2]) * v[2]) * reciprocal(conj(w[0]));
  const Matrix<Real, 2, 3> top = stack(a.sign * a.z, v - along * w);
  return stack(top, third_row(top));
}

}  // namespace trefoil::detail
