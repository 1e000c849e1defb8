// Spinors and gamma matrices. In the DeGrand-Rossi basis gamma_mu has the 2x2 blocks [[0, e_mu], [e_mu^dagger, 0]],
// with e = (i sigma_1, -i sigma_2, i sigma_3, 1), and gamma_5 = diag(1, 1, -1, -1).
#pragma once

#include "algebra/su3.hpp"

namespace trefoil::detail {

/// Rows are spin, columns colour.
template <class Real>
using Spinor = Matrix<Real, 4, 3>;
/// Two spin components: one chirality, or what is left after a projection.
template <class Real>
using HalfSpinor = Matrix<Real, 2, 3>;

/// Chirality 0 has gamma_5 = +1.
template <class Real>
TREFOIL_INLINE HalfSpinor<Real> chiral_half(const Spinor<Real>& psi, int chirality) {
  return rows<2>(psi, 2 * chirality);
}

/// e_mu h
template <int mu, class Real>
TREFOIL_INLINE HalfSpinor<Real> quaternion(const HalfSpinor<Real>& h) {
  return tabulate<Real, 2, 3>([&](int s, int c) {
    if (mu == 0) return times_i(h(1 - s, c));
    if (mu == 1) return s == 0 ? -h(1, c) : h(0, c);
    if (mu == 2) return s == 0 ? times_i(h(0, c)) : -times_i(h(1, c));
    return h(s, c);
  });
}

/// The upper half h of (1 + sign gamma_mu) psi, which fixes the lower. chi^dagger (1 + sign gamma_mu) psi is the
/// inner product of the two projections.
template <int mu, class Real>
TREFOIL_INLINE HalfSpinor<Real> project(const Spinor<Real>& psi, Factor<Real> sign) {
  return chiral_half(psi, 0) + sign * quaternion<mu>(chiral_half(psi, 1));
}

/// weight (1 + sign gamma_mu) psi, from its projection.
template <int mu, class Real>
TREFOIL_INLINE Spinor<Real> lift(const HalfSpinor<Real>& h, Factor<Real> sign, Factor<Real> weight) {
  return stack(weight * h, (weight * (mu == 3 ? sign : -sign)) * quaternion<mu>(h));
}

/// u acting on the colour of each spin component.
template <class Real, int spins>
TREFOIL_INLINE Matrix<Real, spins, 3> transport(const ColourMatrix<Real>& u, const Matrix<Real, spins, 3>& psi) {
  return psi * transpose(u);
}

/// sum += the colour matrix x y^dagger, summed over spin.
template <class Real, int spins>
TREFOIL_INLINE void add_outer_product(ColourMatrix<Real>& sum, const Matrix<Real, spins, 3>& x,
                                      const Matrix<Real, spins, 3>& y) {
  add_product(sum, transpose(x), conj(y));
}

/// Calls `body` with a direction known at run time as a compile-time constant.
template <class Body>
TREFOIL_INLINE void with_direction(int mu, const Body& body) {
  switch (mu) {
    case 0: return body(std::integral_constant<int, 0>());
    case 1: return body(std::integral_constant<int, 1>());
    case 2: return body(std::integral_constant<int, 2>());
    default: return body(std::integral_constant<int, 3>());
  }
}

}  // namespace trefoil::detail
