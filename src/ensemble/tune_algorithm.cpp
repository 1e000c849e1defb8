#include "ensemble/tune_algorithm.hpp"

#include <fmt/format.h>

#include <array>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "ensemble/cheap_forces.hpp"
#include "ensemble/run_file_text.hpp"
#include "ensemble/tune_pieces.hpp"
#include "ensemble/tune_split.hpp"
#include "hmc/rational.hpp"
#include "hmc/trials.hpp"

namespace trefoil::detail {
namespace {

using Actions = std::vector<MeasuredAction>;

std::vector<ActionEntry> entries_of(const Actions& actions) {
  std::vector<ActionEntry> entries(actions.size());
  std::ranges::transform(actions, entries.begin(), &MeasuredAction::action);
  return entries;
}

std::vector<TermProfile> profiles_of(const Actions& actions) {
  std::vector<TermProfile> all;
  for (const MeasuredAction& a : actions) all.insert(all.end(), a.pieces.begin(), a.pieces.end());
  return all;
}

void fill_in_defaults(ActionEntry& action) {
  if (action.kind == ActionKind::gauge) return;
  for (PieceEntry& piece : action.pieces) {
    piece.solver = piece.solver.value_or(SolverChoice::automatic);
    piece.force_tolerance = piece.force_tolerance.value_or(FermionOptions().force_tolerance);
    piece.action_tolerance = piece.action_tolerance.value_or(FermionOptions().action_tolerance);
    if (action.is_rational() && !action.degree) piece.force_accuracy = piece.force_accuracy.value_or(rational_accuracy);
  }
  if (!action.may_use_multigrid()) action.multigrid.reset();
}

class AlgorithmTuner {
 public:
  AlgorithmTuner(GaugeField<double>& u, const RunSettings& run, const TuneOptions& options, Care care)
      : u_(u), run_(run), options_(options), care_(care), builder_(u, run.actions) {}

  TunedAlgorithm run() {
    keeping_links(u_, [&] { measure(); });
    show_choices();
    const std::optional<TestedPlan> tested =
        test_plans(u_, builder_.terms(entries_of(actions_)), profiles_of(actions_), fixed(actions_), options_,
                   in_equilibrium_, floor(), care_ == Care::full);
    if (!tested) {
      show(options_, "the links drift away, so it starts again with safe choices");
      in_equilibrium_ = false;
      actions_.clear();
      return run();
    }
    TunedAlgorithm tuned{{tested->plan.levels, entries_of(actions_)}, tested->forecast};
    auto level = tested->plan.term_levels.begin();
    for (ActionEntry& action : tuned.algorithm.actions) {
      for (PieceEntry& piece : action.pieces) piece.level = *level++;
    }
    for (const MeasuredAction& action : actions_) tuned.notes.push_back(note_on(action));
    if (care_ == Care::full) make_reversible(tuned, tested->retraced);
    return tuned;
  }

 private:
  [[nodiscard]] FixedLevels fixed(const Actions& actions) const {
    FixedLevels levels{run_.length, run_.levels};
    for (const MeasuredAction& a : actions) {
      for (const PieceEntry& piece : a.action.pieces) levels.term_levels.push_back(piece.level);
    }
    return levels;
  }

  [[nodiscard]] double floor() const {
    double sum = 0;
    for (const MeasuredAction& a : actions_) sum += variance_of_forces(a.action, u_.lattice().volume());
    return sum;
  }
  [[nodiscard]] PlanGoal goal() const { return first_goal(options_, in_equilibrium_); }
  [[nodiscard]] LevelPlan plan(const Actions& actions) const {
    return plan_levels(profiles_of(actions), fixed(actions), goal());
  }
  /// Fixed steps may miss the goal, and then count with the cost that it would take.
  [[nodiscard]] double score(const Actions& actions) const {
    const LevelPlan best = plan(actions);
    const double excess = std::max(best.variance / goal().variance, 1.0);
    return best.cost * std::sqrt(excess) / acceptance_at(best.variance / excess);
  }

  void show_choices() const {
    for (const MeasuredAction& a : actions_) {
      if (a.action.kind == ActionKind::gauge) continue;
      show(options_, fmt::format("kappa {}: the split is [{}]. {}", a.action.quarks.kappa,
                                 fmt::join(a.action.split->values, ", "), note_on(a)));
    }
  }

  void measure() {
    const Hmc checked(u_,
                      {{.terms = builder_.terms(run_.actions)}});  // refuses links as a chain would, and projects them
    std::map<std::size_t, SplitTuner> splits;
    std::vector<ActionEntry> smooth = run_.actions;
    for (std::size_t i = 0; i < smooth.size(); ++i) {
      if (smooth[i].kind == ActionKind::gauge) continue;
      smooth[i] = splits.try_emplace(i, builder_, run_.actions[i], options_).first->second.without_stiff_modes();
    }
    show(options_, "following the molecular dynamics for a moment");
    Probe probe(u_, builder_.terms(smooth), options_.costs);
    in_equilibrium_ = in_equilibrium_ && probe.in_equilibrium();
    if (!in_equilibrium_) care_ = Care::rough;
    choose_splits(splits, probe);
    if (care_ == Care::full) choose_for_pieces(probe);
    for (MeasuredAction& a : actions_) fill_in_defaults(a.action);
    if (care_ == Care::rough) return;

    show(options_, "measuring the chosen terms");
    const std::vector<TermProfile> profiles = probe.profiles(builder_.terms(entries_of(actions_)));
    auto next = profiles.begin();
    for (MeasuredAction& a : actions_) {
      for (TermProfile& piece : a.pieces) piece = *next++;
    }
  }

  /// Each quark action is searched beside the gauge action alone, and then chosen beside all the others.
  void choose_splits(std::map<std::size_t, SplitTuner>& splits, Probe& probe) {
    Actions gauge;
    for (const ActionEntry& action : run_.actions) {
      actions_.push_back({action});
      if (action.kind != ActionKind::gauge) continue;
      actions_.back().pieces = probe.profiles(builder_.terms(action));
      gauge.push_back(actions_.back());
    }
    const auto beside_gauge = [&](const MeasuredAction& quarks) {
      Actions both = gauge;
      both.push_back(quarks);
      return score(both);
    };
    std::vector<Actions> ways(actions_.size());
    for (auto& [i, tuner] : splits) {
      ways[i] = tuner.search({probe, beside_gauge, care_ == Care::full});
      actions_[i] = ways[i].front();
    }
    double least = score(actions_);
    for (std::size_t i = 0; i < ways.size(); ++i) {
      for (const MeasuredAction& way : ways[i]) {
        Actions other = actions_;
        other[i] = way;
        if (const double cost = score(other); cost < 0.98 * least) {
          least = cost;
          actions_ = std::move(other);
        }
      }
    }
  }

  void choose_for_pieces(Probe& probe) {
    const PieceTuner tuner{builder_, probe, u_.lattice()};
    const LevelPlan planned = plan(actions_);
    auto level = planned.term_levels.begin();
    for (MeasuredAction& a : actions_) {
      std::vector<double> forces(a.pieces.size());
      for (double& count : forces) count = planned.forces(*level++);
      if (a.action.kind == ActionKind::gauge) continue;
      show(options_, fmt::format("kappa {}: choosing approximations, tolerances and solvers", a.action.quarks.kappa));
      tuner.choose_accuracies(a.action, goal().variance / 5);
      tuner.choose_tolerances(a.action);
      tuner.choose_solvers(a.action, a.spectrum, forces);
    }
  }

  /// Tightens the tolerances that it has chosen until a trajectory and its reverse leave little enough, or loosens them
  /// once if those leave next to nothing. A trial that was retraced serves as the first check.
  void make_reversible(TunedAlgorithm& tuned, std::optional<RetracedTrajectory> retraced) {
    const Irreversibility allowed = allowed_irreversibility(u_.lattice().volume());
    double last_seconds = 0;
    for (int round = 0;; ++round) {
      if (round > 0 || !retraced) {
        show(options_, "running a trajectory there and back");
        keeping_links(u_, [&] {
          retraced = retraced_trajectory(u_, builder_.levels(tuned.algorithm), {run_.length, tuning_seed}, 1);
        });
      }
      const Irreversibility left = tuned.irreversibility.emplace(retraced->left);
      std::array seconds{retraced->report.seconds};
      max_over_ranks(u_.lattice().communicator(), seconds);
      if (round > 0) tuned.forecast.seconds *= seconds[0] / last_seconds;
      last_seconds = seconds[0];
      show(options_, fmt::format("the way back restored the links to {:.1e}, and H to {:.1e}", left.links,
                                 std::abs(left.delta_h)));
      const double excess = std::max(left.links / allowed.links, std::abs(left.delta_h) / allowed.delta_h);
      if (round == 0 && excess < 0.03 && divide_tolerances(tuned.algorithm, 0.1))
        continue;  // CG often repeats its own errors
      if (excess <= 1 || round == 3 || !divide_tolerances(tuned.algorithm, 2 * excess)) return;
    }
  }

  /// Returns whether any tolerance was the tuner's to change.
  bool divide_tolerances(Algorithm& algorithm, double factor) const {
    bool changed = false;
    for (std::size_t i = 0; i < algorithm.actions.size(); ++i) {
      if (run_.actions[i].kind == ActionKind::gauge || run_.actions[i].pieces.front().force_tolerance) continue;
      for (PieceEntry& piece : algorithm.actions[i].pieces) {
        const double divided = to_digits(std::clamp(*piece.force_tolerance / factor, 1e-12, 1e-5), 1);
        changed = std::exchange(*piece.force_tolerance, divided) != divided || changed;
      }
    }
    return changed;
  }

  [[nodiscard]] std::string note_on(const MeasuredAction& a) const {
    std::vector<double> norms(a.pieces.size());
    std::ranges::transform(a.pieces, norms.begin(), [&](const TermProfile& piece) {
      return std::sqrt(piece.force2 / (4 * static_cast<double>(u_.lattice().volume())));
    });
    std::vector<double> frequencies(a.pieces.size());
    std::ranges::transform(a.pieces, frequencies.begin(), &TermProfile::own_frequency);
    std::string note = fmt::format("Norm of the force: {:.2g}. Highest frequency: {:.2g}.", fmt::join(norms, ", "),
                                   fmt::join(frequencies, ", "));
    if (a.action.kind == ActionKind::gauge) return note;
    return note + fmt::format(" Spectrum: from about {:.2g} to {:.2g}.", a.spectrum.least, a.spectrum.largest);
  }

  GaugeField<double>& u_;
  const RunSettings& run_;
  const TuneOptions& options_;
  Care care_;
  TermBuilder builder_;
  Actions actions_;
  bool in_equilibrium_ = true;
};

}  // namespace

TunedAlgorithm tune_algorithm(GaugeField<double>& u, const RunSettings& run, const TuneOptions& options, Care care) {
  check_tune_options(u.lattice().communicator(), options, run.length);
  try {
    TunedAlgorithm tuned = AlgorithmTuner(u, run, options, care).run();
    u.lattice().release_scratch();  // a chain needs few of the sizes that were tried
    return tuned;
  } catch (const Error& error) {
    fail("while tuning: {}", error.what());
  }
}

std::string tuned_file_text(const RunSettings& run, const TunedAlgorithm& tuned, const std::filesystem::path& folder,
                            Costs costs) {
  const Forecast& forecast = tuned.forecast;
  std::string head = fmt::format("Tuned by Trefoil. It expects an acceptance of {:.0f}%", 100 * forecast.acceptance);
  if (costs == Costs::timed) head += fmt::format(" and {:.3g} s for a trajectory", forecast.seconds);
  head += fmt::format(".\n{} trajectories ran with these steps, and none was unstable.\n", forecast.trajectories);
  if (const auto& left = tuned.irreversibility) {
    head += fmt::format("One there and back restored the links to {:.1e}, and H to {:.1e}.\n", left->links,
                        std::abs(left->delta_h));
  }
  if (!forecast.in_equilibrium) {
    head +=
        "The links were far from equilibrium, so these steps are safe but slow. Once the chain has thermalised,\n"
        "tune your original run file again. Tuning this one would keep its steps.\n";
  }
  const std::string tables = chain_text(run, folder) + algorithm_text(tuned.algorithm, tuned.notes);
  if (run.measures_text.empty()) return comment_text(head) + tables;
  // An inline list must come before the first table.
  const std::string measures = '\n' + run.measures_text + '\n';
  return comment_text(head) + (run.measures_text.starts_with('[') ? tables + measures : measures + tables);
}

}  // namespace trefoil::detail
