#pragma once

#include "solver/system.hpp"

namespace trefoil::detail {

/// The system (M^dagger M + value) x = b, and the relative residual that it needs.
struct ShiftGoal {
  double value;
  double tolerance;
};

/// Multi-shift CG, and then CG on each member of x that still needs it. The tolerance of the options is not used.
SolverReport solve_shifts(Field& x, const OperatorPtr& m, const std::vector<ShiftGoal>& shifts, const Field& b,
                          SolverOptions options);

}  // namespace trefoil::detail
