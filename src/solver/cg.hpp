#pragma once

#include "trefoil/solver/cg.hpp"

namespace trefoil::detail {

/// As solve_cg, but it iterates in x itself, which a failure leaves spoilt.
template <class Real>
SolverReport solve_cg_in_place(SpinorField<Real>& x, const LinearOperator<Real>& m, const SpinorField<Real>& b,
                               const SolverOptions& options);

}  // namespace trefoil::detail
