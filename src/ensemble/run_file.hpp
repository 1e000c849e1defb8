// What a RunFile holds. docs/hmc.md gives the keys.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ensemble/measure_entry.hpp"
#include "hmc/level_plan.hpp"
#include "trefoil/dirac/clover_dirac.hpp"
#include "trefoil/gauge/smearing.hpp"
#include "trefoil/hmc/hmc.hpp"
#include "trefoil/hmc/terms.hpp"
#include "trefoil/multigrid/multigrid.hpp"

namespace trefoil::detail {

/// `quarks` stands only in a run file, and is read as actions of two flavours and of one.
enum class ActionKind { gauge, two_flavours, one_flavour, doublet, quarks };
enum class SolverChoice { automatic, cg, bicgstab, gcr, multigrid };
/// What makes the operators of a split heavier.
enum class SplitBy { schur_mu, mu, kappa };

template <class T>
using Choices = std::map<std::string, T>;

template <class T>
const std::string& name_in(const Choices<T>& choices, T value) {
  return std::ranges::find(choices, value, &Choices<T>::value_type::second)->first;
}

// The names of choices, and the keys of splits.
const Choices<ActionKind>& action_kinds();
const Choices<SolverChoice>& solver_choices();
const Choices<SplitBy>& split_keys();
const Choices<Integrator>& integrator_names();
const Choices<EvenOdd>& even_odd_names();
const Choices<Parity>& parity_names();
const Choices<BoundaryKind>& boundary_names();
const Choices<CloverKind>& clover_names();
const Choices<Regularisation::Kind>& regularisation_names();
/// The keys of the weights of an anisotropic gauge action.
const Choices<double LoopWeights::*>& loop_names();

// What is optional below is empty where the file is silent. A chain then takes a default, and a tuner chooses.

struct PieceEntry {
  std::optional<int> level{};
  std::optional<SolverChoice> solver{};
  std::optional<double> force_tolerance{};
  std::optional<double> action_tolerance{};
  std::optional<double> force_accuracy{};
  std::optional<int> pseudofermions{};
};

struct Split {
  SplitBy by = SplitBy::schur_mu;
  std::vector<double> values{};  ///< the lightest first
};

struct ActionEntry {
  ActionKind kind = ActionKind::gauge;
  GaugeCouplings gauge{};
  std::optional<LoopWeights> weights{};  ///< in place of those couplings
  DiracParameters quarks{.even_odd = EvenOdd::asymmetric};
  bool form_is_given = false;
  StoutSmearing stout{.steps = 0};
  std::optional<Split> split{};
  std::vector<PieceEntry> pieces{1};
  int max_iterations = SolverOptions().max_iterations;
  int history = 0;
  std::optional<MultigridOptions> multigrid{};
  std::optional<SpectralRange> range{};
  std::optional<SpectralRange> force_range{};
  std::optional<int> degree{};
  std::optional<Regularisation> regularisation{};

  [[nodiscard]] bool is_rational() const { return kind == ActionKind::one_flavour || kind == ActionKind::doublet; }
  /// Whether its determinant is real, and might be negative.
  [[nodiscard]] bool has_sign() const {
    return kind == ActionKind::doublet ? std::abs(*quarks.epsilon) >= std::abs(quarks.mu)
                                       : is_rational() && quarks.mu == 0;
  }
  [[nodiscard]] bool has_factor() const { return regularisation || degree; }
  /// How many a split by so many heavier operators has.
  [[nodiscard]] std::size_t pieces_for(std::size_t heavier) const {
    return heavier + (regularisation && regularisation->kind == Regularisation::Kind::second ? 2 : 1);
  }
  [[nodiscard]] bool may_use_multigrid() const {
    return std::ranges::any_of(pieces, [](const PieceEntry& piece) {
      return !piece.solver || piece.solver == SolverChoice::automatic || piece.solver == SolverChoice::multigrid;
    });
  }
};

/// How a trajectory is computed: the tables `level` and `action`.
struct Algorithm {
  std::vector<LevelChoice> levels;
  std::vector<ActionEntry> actions;

  /// Whether a chain can run with it.
  [[nodiscard]] bool has_steps() const {
    return !levels.empty() && std::ranges::all_of(levels, [](const LevelChoice& l) { return l.steps.has_value(); });
  }
  /// If it has its steps. The terms are those of all the actions, in order.
  [[nodiscard]] std::vector<IntegratorLevel> levels_with(const std::vector<TermPtr>& terms) const {
    LevelPlan plan{levels, {}};
    for (const ActionEntry& action : actions) {
      for (const PieceEntry& piece : action.pieces) plan.term_levels.push_back(piece.level.value_or(0));
    }
    return plan.with_terms(terms);
  }
};

/// Those that a chain has chosen for its cheap forces, by a name for the operator.
using ForceRanges = std::map<std::string, SpectralRange>;

struct RunSettings : Algorithm {
  std::optional<Coordinates> extents;
  TimeBoundary boundary;
  bool hot = false;
  std::filesystem::path start;  ///< empty for a hot or cold start
  int trajectories = 0;
  int thermalisation = 0;
  int save_every = 10;
  int reversibility_every = 0;
  std::filesystem::path output;
  double length = HmcOptions().length;
  std::optional<std::uint64_t> seed;
  std::vector<MeasureEntry> measures;  ///< with one of reweighting, if the action needs it
  std::string measures_text;           ///< the file's tables, as TOML
  std::filesystem::path folder;        ///< of the run file
  std::string start_text;              ///< as the file gives it, like the next
  std::string output_text;
};

/// From a text that has only those two kinds of table.
Algorithm parse_algorithm(const std::string& text);
/// Adds the tables `measure` of a text to a run that has its actions.
void parse_measures(RunSettings& run, const std::string& text);

}  // namespace trefoil::detail
