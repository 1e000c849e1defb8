// S = b^dagger (M^dagger M)^-1 b, where b = W^dagger phi and W may be 1. With x = (M^dagger M)^-1 b,
//
//     dS = 2 Re phi^dagger dW x - 2 Re (M x)^dagger dM x
//
// The first term is a bilinear with the coefficient `source_weight`, and the second ForceSum::add_pseudofermion.
#pragma once

#include "dirac/dirac.hpp"

namespace trefoil::detail {

inline constexpr double source_weight = 2;

/// Refuses two operators that make no ratio.
void require_ratio(Dirac& light, Dirac& heavy);

/// b. A null `w` stands for 1.
inline Field action_source(Dirac* w, const Field& phi) {
  if (w == nullptr) return share(phi);
  Field b = scratch_like(phi);
  w->apply(b, phi, Adjoint::yes);
  return b;
}

/// Hands S to `add(coefficient, y, z)` as terms coefficient Re y^dagger z, whose error is the square of that of x.
template <class Add>
void action_products(Dirac& m, const Field& b, const Field& x, const Add& add) {
  Field mx = scratch_like(b);
  m.apply(mx, x, Adjoint::no);
  add(2, b, x);
  add(-1, mx, mx);
}

}  // namespace trefoil::detail
