#pragma once

#include <functional>

#include "trefoil/solver/linear_operator.hpp"

namespace trefoil {

struct SolverReport {
  int iterations = 0;
  double residual = 0;  ///< |b - A x| / |b|
};

struct SolverOptions {
  double tolerance = 1e-10;  ///< of the true relative residual; single precision reaches about 1e-6
  int max_iterations = 10000;
  /// Called on every rank after each iteration, with the solver's running estimate of the residual.
  std::function<void(const SolverReport&)> progress{};
};

/// Solves M^dagger M x = b by conjugate gradients from a zero guess, and overwrites x. The residual is recomputed
/// from x. If it misses the tolerance, the error gives the residual reached.
template <FieldReal Real>
SolverReport solve_cg(SpinorField<Real>& x, const LinearOperator<Real>& m, const SpinorField<Real>& b,
                      const SolverOptions& options = {});

}  // namespace trefoil
