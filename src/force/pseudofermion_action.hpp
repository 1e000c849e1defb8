// S = b^dagger (M^dagger M)^-1 b, where b = W^dagger phi and W may be 1. With x = (M^dagger M)^-1 b,
//
//     dS = 2 Re phi^dagger dW x - 2 Re (M x)^dagger dM x
//
// The first term is `source_pair`, and the second ForceSum::add_pseudofermion.
#pragma once

#include "field/storage.hpp"
#include "trefoil/force/pieces.hpp"

namespace trefoil::detail {

/// b. A null `w` stands for 1.
template <class Real>
SpinorField<Real> action_source(const CloverDirac<Real>* w, const SpinorField<Real>& phi) {
  if (w == nullptr) return share(phi);
  auto b = scratch_spinor(phi, phi.parity());
  w->apply(b, phi, Adjoint::yes);
  return b;
}

/// Hands S to `add(coefficient, y, z)` as terms coefficient Re y^dagger z, whose error is the square of that of x.
template <class Real, class Add>
void action_products(const CloverDirac<Real>& m, const SpinorField<Real>& b, const SpinorField<Real>& x,
                     const Add& add) {
  auto mx = scratch_spinor(b, b.parity());
  m.apply(mx, x);
  add(2, b, x);
  add(-1, mx, mx);
}

template <class Real>
VectorPair<Real> source_pair(const SpinorField<Real>& phi, const SpinorField<Real>& x) {
  return {2, phi, x};
}

}  // namespace trefoil::detail
