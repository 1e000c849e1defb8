#include "ensemble/tune_pieces.hpp"

#include <fmt/core.h>

#include <charconv>

#include "ensemble/cheap_forces.hpp"
#include "hmc/term_solver.hpp"
#include "hmc/work.hpp"
#include "trefoil/core/error.hpp"
#include "trefoil/field/linear_algebra.hpp"

namespace trefoil::detail {
namespace {

/// The action with that value for all pieces.
template <class T>
ActionEntry with_each(ActionEntry action, std::optional<T> PieceEntry::*member, T value) {
  for (PieceEntry& piece : action.pieces) piece.*member = value;
  return action;
}

/// |a - b|^2 for each piece.
std::vector<double> distances2(std::vector<MomentumField<double>> a, const std::vector<MomentumField<double>>& b) {
  std::vector<double> found(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    axpby(a[i], -1, b[i], 1);
    found[i] = norm2(a[i]);
  }
  return found;
}

std::vector<SolverChoice> solvers_to_try(const ActionEntry& action, const SpectralRange& spectrum) {
  const double condition = spectrum.largest / spectrum.least;
  const bool two = action.kind == ActionKind::two_flavours;
  std::vector<SolverChoice> solvers;
  if (condition < 1e7) solvers.push_back(SolverChoice::cg);
  // BiCGStab can break down for light or twisted quarks, on some later links if not on these.
  if (two && action.quarks.mu == 0 && condition < 1e4) solvers.push_back(SolverChoice::bicgstab);
  if (condition > 300 && (two || TermSolver::shifts_by_twist(action.quarks)))
    solvers.push_back(SolverChoice::multigrid);
  return solvers;
}

/// How many lattices of 16^3 x 32 sites fit into that volume, but at least one.
double small_lattices_in(std::int64_t volume) {
  return std::max(static_cast<double>(volume) / (16 * 16 * 16 * 32), 1.0);
}

}  // namespace

// On 16^3 x 32 sites, well below 1e-6 and 1e-4, since other trajectories leave more. At the same tolerances both grow
// with the volume: the error of H is a sum over the sites, and that of the links is the worst of them all.
Irreversibility allowed_irreversibility(std::int64_t volume) {
  const double size = small_lattices_in(volume);
  return {6e-7 * std::pow(size, 0.25), 6e-5 * std::sqrt(size)};
}

// The error of H can grow as fast as the volume, and so outgrow its bound by the square root. Large lattices also get
// a margin, since each check that fails costs them two more trajectories.
double force_error_for(std::int64_t volume) {
  constexpr double on_small_lattices = 4e-8;  // a trajectory magnifies it a few times
  constexpr double margin = 2.5;
  const double size = small_lattices_in(volume);
  return on_small_lattices / std::min(size, margin * std::sqrt(size));
}

double to_digits(double value, int digits) {
  const std::string text = fmt::format("{:.{}e}", value, digits - 1);
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

void PieceTuner::choose_solvers(ActionEntry& action, const SpectralRange& spectrum,
                                const std::vector<double>& forces) const {
  if (action.pieces.front().solver) return;
  std::map<SolverChoice, std::vector<TermProfile>> costs;
  for (const SolverChoice solver : solvers_to_try(action, spectrum)) {
    ActionEntry tried = with_each(action, &PieceEntry::solver, solver);
    // What takes several times as long as multigrid would is not worth waiting for.
    const auto patience = static_cast<int>(40 * work_table().multigrid_per_digit());
    if (!action.is_rational()) tried.max_iterations = std::min(action.max_iterations, patience);
    try {
      costs[solver] = probe.costs(builder.terms(tried));
    } catch (const Error&) {  // a multigrid that does not fit
      costs.erase(solver);
    }
  }
  for (std::size_t i = 0; i < action.pieces.size(); ++i) {
    std::optional<SolverChoice>& chosen = action.pieces[i].solver;
    chosen = SolverChoice::automatic;
    double least = INFINITY;
    for (const auto& [solver, pieces] : costs) {
      // The lightest piece has paid for the set-up of multigrid, and only it is without a twist.
      const bool is_open = solver == SolverChoice::cg || i == 0 ||
                           (solver == SolverChoice::multigrid && action.pieces[0].solver == solver);
      const double handicap = solver == SolverChoice::cg ? 1 : 1.1;  // for its robustness, and the clock's noise
      const double cost = handicap * (forces[i] * pieces[i].force_cost + pieces[i].trajectory_cost);
      if (!is_open || !(cost < least)) continue;
      least = cost;
      chosen = solver;
    }
  }
}

void PieceTuner::choose_accuracies(ActionEntry& action, double variance) const {
  if (!action.is_rational() || action.degree || action.pieces.front().force_accuracy) return;
  const double accuracy = force_accuracy_for(lattice.volume(), variance / static_cast<double>(action.pieces.size()));
  for (PieceEntry& piece : action.pieces) piece.force_accuracy = accuracy;
}

void PieceTuner::choose_tolerances(ActionEntry& action) const {
  if (action.pieces.front().force_tolerance) return;
  const double wanted = force_error_for(lattice.volume());
  constexpr double loose = 1e-7;
  const auto forces = [&](double tolerance) {
    return probe.forces(builder.terms(with_each(action, &PieceEntry::force_tolerance, tolerance)));
  };
  const auto exact = forces(loose / 100);
  const std::vector<double> errors2 = distances2(forces(loose), exact);
  for (std::size_t i = 0; i < errors2.size(); ++i) {
    const double error = std::sqrt(errors2[i] / (4 * static_cast<double>(lattice.volume())));
    action.pieces[i].force_tolerance = to_digits(std::clamp(loose * wanted / error, 1e-11, 1e-5), 1);
  }
}

}  // namespace trefoil::detail
