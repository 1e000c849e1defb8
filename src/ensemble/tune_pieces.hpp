// Chooses how each piece of an action is computed. Each function fills in what the action leaves open.
#pragma once

#include "ensemble/term_builder.hpp"

namespace trefoil::detail {

struct PieceTuner {
  /// The fastest solver, for the given numbers of forces in a trajectory.
  void choose_solvers(ActionEntry& action, const SpectralRange& spectrum, const std::vector<double>& forces) const;
  /// The cheapest approximations in the force that add no more than `variance` to that of delta H.
  void choose_accuracies(ActionEntry& action, double variance) const;
  /// Tolerances that give all pieces the same error in the force.
  void choose_tolerances(ActionEntry& action) const;

  TermBuilder& builder;
  Probe& probe;
  const Lattice& lattice;
};

/// What a tuned trajectory and its reverse may leave on that many sites.
Irreversibility allowed_irreversibility(std::int64_t volume);

/// The error in the force of a piece at which they usually leave less. It is a root mean square over the links.
double force_error_for(std::int64_t volume);

/// Rounded to that many digits, so that a run file shows no more.
double to_digits(double value, int digits);

}  // namespace trefoil::detail
