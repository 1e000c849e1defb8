#pragma once

#include "trefoil/solver/linear_operator.hpp"

namespace trefoil::detail {

/// What is done on a site with the result of a hop, in the same kernel.
enum class Fused {
  nothing,    ///< out = addend + factor H in
  site_term,  ///< out = T addend + factor H in
  inverse,    ///< out = addend + factor T^-1 H in
};

struct HopStep {
  Fused fused = Fused::nothing;
  double factor = 1;
  Adjoint adjoint = Adjoint::no;  ///< of both H and T
  const Field* addend = nullptr;  ///< zero if null; may be `out`
  Field* turned = nullptr;        ///< with `inverse` and onto one parity, it gets (T^-1)^dagger out
};

/// M = T - H, where T acts on each site by itself and the hopping term H, kappa included, couples nearest
/// neighbours. Fine and coarse operators have this
/// form, and it is all that Schur forms and the cycles of multigrid know of them. Nothing here checks its fields.
class HoppingOperator {
 public:
  virtual ~HoppingOperator() = default;

  /// Onto the sites of `out`. `in` and the addend may hold more sites than are read.
  virtual void hop(Field& out, const Field& in, const HopStep& step) = 0;
  ///@{
  /// out = T in, or T^-1 in, on the sites of `out`. On spinors, `out` may be `in`.
  virtual void apply_site_term(Field& out, const Field& in, Adjoint adjoint) = 0;
  virtual void apply_site_inverse(Field& out, const Field& in, Adjoint adjoint) = 0;
  ///@}
  /// Throws if T is singular on any of these sites, as everything does that needs T^-1 there.
  virtual void require_invertible(Parity sites) = 0;
};

}  // namespace trefoil::detail
