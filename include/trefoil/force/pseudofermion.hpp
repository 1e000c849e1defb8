/// \file
/// Whole actions and forces, for the full operator or either Schur form. All spinors live on the operator's domain.
/// A batch is that many pseudofermions, with one log-determinant. The sign and norm of a force are those of pieces.hpp.
#pragma once

#include "trefoil/dirac/clover_dirac.hpp"
#include "trefoil/solver/solve.hpp"

namespace trefoil {

/// Whether a force is added to the momentum, or replaces it.
enum class Update { add, overwrite };

/// P += coefficient F, or P = coefficient F. A step of molecular dynamics has the coefficient -dt.
struct ForceOptions {
  double coefficient = 1;       ///< scales the force, but not the action that is returned
  Update update = Update::add;  ///< `overwrite` discards what P held
  SolverOptions solver{};       ///< `Start::guess` is refused; unused where the caller supplies the solution
};

/// An action, and the solve that it took.
struct ActionReport {
  double action = 0;      ///< S, summed over a batch
  SolverReport solver{};  ///< of the normal equations
};

/// phi = M^dagger eta with a Gaussian eta: the weight exp(-phi^dagger (M^dagger M)^-1 phi) that a trajectory starts
/// with.
template <FieldReal Real>
void draw_pseudofermion(SpinorField<Real>& phi, const CloverDirac<Real>& m, std::uint64_t seed);

/// Two degenerate flavours: S = phi^dagger (M^dagger M)^-1 phi - 2 sum ln abs(det T). The sum runs over the eliminated
/// parity for the asymmetric Schur form, over both for the symmetric one, and is absent for the full operator.
template <FieldReal Real>
ActionReport two_flavour_action(const CloverDirac<Real>& m, const SpinorField<Real>& phi,
                                const SolverOptions& options = {});

/// P += coefficient F or P = coefficient F, with the force of that action. Returns the action.
template <FieldReal Real>
ActionReport two_flavour_force(MomentumField<Real>& p, const CloverDirac<Real>& m, const SpinorField<Real>& phi,
                               const ForceOptions& options = {});

/// The same force, from the caller's x = (M^dagger M)^-1 phi.
template <FieldReal Real>
void two_flavour_force_from_solution(MomentumField<Real>& p, const CloverDirac<Real>& m, const SpinorField<Real>& x,
                                     const ForceOptions& options = {});

/// A ratio of determinants: S = (W^dagger phi)^dagger (M^dagger M)^-1 (W^dagger phi), with M `light` and W `heavy`.
/// They share their gauge field, boundary phases and domain. No log-determinant is included. To draw phi, call
/// `draw_pseudofermion(phi, light, seed)` and then `solve_adjoint(phi, heavy, phi)`.
template <FieldReal Real>
ActionReport ratio_action(const CloverDirac<Real>& light, const CloverDirac<Real>& heavy, const SpinorField<Real>& phi,
                          const SolverOptions& options = {});

/// P += coefficient F or P = coefficient F, with the force of that action. Returns the action.
template <FieldReal Real>
ActionReport ratio_force(MomentumField<Real>& p, const CloverDirac<Real>& light, const CloverDirac<Real>& heavy,
                         const SpinorField<Real>& phi, const ForceOptions& options = {});

/// The same force, from the caller's x = (M^dagger M)^-1 W^dagger phi.
template <FieldReal Real>
void ratio_force_from_solution(MomentumField<Real>& p, const CloverDirac<Real>& light, const CloverDirac<Real>& heavy,
                               const SpinorField<Real>& phi, const SpinorField<Real>& x,
                               const ForceOptions& options = {});

/// The force of S = sum_i residues[i] phi^dagger (M^dagger M + shift_i)^-1 phi, in one pass. It takes the caller's
/// solutions (M^dagger M + shift_i)^-1 phi as the members of `x`, as `solve_shifted` gives them. No log-determinant is
/// included.
template <FieldReal Real>
void rational_force_from_solutions(MomentumField<Real>& p, const CloverDirac<Real>& m,
                                   const std::vector<double>& residues, const SpinorField<Real>& x,
                                   const ForceOptions& options = {});

}  // namespace trefoil
