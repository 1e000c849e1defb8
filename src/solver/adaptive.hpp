#pragma once

#include "trefoil/solver/solve.hpp"

namespace trefoil::detail {

/// A preconditioner that follows the operators it is used for, and learns from their solves.
class Adaptive : public LinearOperator<float> {
 public:
  /// Comes before each solve, with its operator in single precision, or null if there is none.
  virtual void prepare(const LinearOperator<float>* m) = 0;
  /// The solve has reduced its residual by this factor.
  virtual void converged(int iterations, double reduction) = 0;
  /// Comes after a failure.
  virtual void retry() = 0;
  /// Goes to a state that depends on the present links alone.
  virtual void forget() = 0;
};

Adaptive& adaptive(const Multigrid& multigrid);

}  // namespace trefoil::detail
