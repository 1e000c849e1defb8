#pragma once

#include <span>

#include "solver/system.hpp"

namespace trefoil::detail {

/// The system (M^dagger M + value) x = b, and the relative residual that it needs.
struct ShiftGoal {
  double value;
  double tolerance;
};

/// Sets each x as well as multi-shift CG can in single precision, for a b with entries of order 1. Returns the number
/// of iterations. The tolerance of the options is not used.
int guess_shifts(std::span<Field> x, const OperatorPtr& m, std::span<const ShiftGoal> shifts, const Field& b,
                 const SolverOptions& options);

/// That, and then CG on each member of x that still needs it.
SolverReport solve_shifts(Field& x, const OperatorPtr& m, const std::vector<double>& shifts, const Field& b,
                          const SolverOptions& options);

}  // namespace trefoil::detail
