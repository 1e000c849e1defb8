#pragma once

#include "solver/operator.hpp"
#include "trefoil/core/error.hpp"
#include "trefoil/solver/solve.hpp"

namespace trefoil::detail {

/// Multigrid that needs more iterations than this has failed, and does better to set up anew.
inline constexpr int multigrid_patience = 200;

/// A preconditioner that follows the operators it is used for, and learns from their solves.
class Adaptive : public Operator {
 public:
  [[nodiscard]] Precision precision() const final { return Precision::f32; }

  /// Comes before each solve, with its operator. The result must be kept until the solve ends.
  [[nodiscard]] virtual OperatorPtr prepare(const OperatorPtr& m) = 0;
  /// The links have moved so little since the last solve that the next needs no other coarse operators.
  virtual void keep_levels() = 0;
  /// The links may have taken a step like the last ones. It refreshes now if earlier steps have shown that it would
  /// soon have to.
  virtual void take_step() = 0;
  /// The solve has reduced its residual by this factor.
  virtual void converged(int iterations, double reduction) = 0;
  /// Comes after a failure.
  virtual void retry() = 0;
  /// Goes to a state that depends on the present links alone.
  virtual void forget() = 0;

  /// A solve calls the user's `progress`, which must not use the multigrid meanwhile.
  void require_idle() const {
    if (is_solving) throw Error("this multigrid is in the middle of another solve");
  }
  bool is_solving = false;
};

Adaptive& adaptive(const Multigrid& multigrid);

}  // namespace trefoil::detail
