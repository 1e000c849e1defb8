// The SU(2) subgroups of SU(3), and their heatbath.
#pragma once

#include "algebra/random.hpp"
#include "algebra/su3.hpp"

namespace trefoil::detail {

/// The matrix [[a, b], [-conj(b), conj(a)]].
struct Quaternion {
  Complex<double> a;
  Complex<double> b;
};

TREFOIL_INLINE Quaternion operator*(const Quaternion& p, const Quaternion& q) {
  return {p.a * q.a - p.b * conj(q.b), p.a * q.b + p.b * conj(q.a)};
}

/// The part q of rows and columns i and j of m that Re tr(r m) depends on, for r in that subgroup.
TREFOIL_INLINE Quaternion subgroup_part(const ColourMatrix<double>& m, int i, int j) {
  return {0.5 * (m(i, i) + conj(m(j, j))), 0.5 * (m(i, j) - conj(m(j, i)))};
}

/// m <- r m
TREFOIL_INLINE void rotate_rows(ColourMatrix<double>& m, const Quaternion& r, int i, int j) {
  TREFOIL_UNROLL
  for (int k = 0; k < 3; ++k) {
    const Complex<double> upper = m(i, k);
    m(i, k) = r.a * upper + r.b * m(j, k);
    m(j, k) = conj(r.a) * m(j, k) - conj(r.b) * upper;
  }
}

/// Draws x in [-1, 1] with the weight sqrt(1 - x^2) exp(alpha x). Each method accepts over half of its proposals
/// on its side of alpha = 2.
TREFOIL_INLINE double draw_half_trace(RandomStream& stream, double alpha) {
  for (;;) {
    const Array<double, 2> r = stream.uniform();
    if (alpha > 2) {  // Kennedy and Pendleton: 1 - x from a gamma distribution
      const double gaussian = stream.gaussian().re;
      const double gap = (gaussian * gaussian - std::log(r[0])) / alpha;
      if (r[1] * r[1] <= 1 - gap / 2) return 1 - gap;
    } else {  // Creutz: x from the exponential alone
      const double x = alpha > 1e-100 ? std::log1p(r[0] * std::expm1(2 * alpha)) / alpha - 1 : 2 * r[0] - 1;
      if (r[1] * r[1] <= 1 - x * x) return x;
    }
  }
}

/// Draws r in SU(2) with the weight exp(alpha Re tr r / 2).
TREFOIL_INLINE Quaternion draw_su2(RandomStream& stream, double alpha) {
  const double x = draw_half_trace(stream, alpha);
  const Array<double, 2> r = stream.uniform();
  const double length = std::sqrt(1 - x * x);
  const double z = 2 * r[0] - 1;
  const double angle = 2 * M_PI * r[1];
  return {{x, length * z}, length * std::sqrt(1 - z * z) * Complex<double>{std::cos(angle), std::sin(angle)}};
}

}  // namespace trefoil::detail
