/// \file
/// Solving the full M x = b through a Schur form, whose parity is p. The other parity is q.
#pragma once

#include "trefoil/dirac/clover_dirac.hpp"
#include "trefoil/solver/solve.hpp"

namespace trefoil {

/// The source of the Schur form: b_p + kappa H T_q^-1 b_q, times T_p^-1 for the symmetric one. `b` is on all sites,
/// and `source` on `m.domain()`. For the full operator it is b.
template <FieldReal Real>
void prepare_source(SpinorField<Real>& source, const CloverDirac<Real>& m, const SpinorField<Real>& b);

/// Completes the solution of the Schur form to all sites: x_p = solution, and x_q = T_q^-1 (b_q + kappa H x_p).
template <FieldReal Real>
void reconstruct_solution(SpinorField<Real>& x, const CloverDirac<Real>& m, const SpinorField<Real>& solution,
                          const SpinorField<Real>& b);

/// Solves (T - kappa H) x = b on all sites, iterating on the Schur form that `m` is. The tolerance and the reported
/// residual are those of the full system.
template <FieldReal Real>
SolverReport solve_dirac(SpinorField<Real>& x, const CloverDirac<Real>& m, const SpinorField<Real>& b,
                         const SolverOptions& options = {});

}  // namespace trefoil
