#include "hmc/trials.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "trefoil/gauge/observables.hpp"

namespace trefoil::detail {
namespace {

/// Far from equilibrium, the quarks get lighter as a chain goes on. This nearly doubles the steps of a fourth order.
constexpr double safe_acceptance = 0.98;

double wanted_acceptance(const TuneOptions& options, bool in_equilibrium) {
  return in_equilibrium ? options.acceptance : std::max(options.acceptance, safe_acceptance);
}

int default_trajectories(const Lattice& lattice) {
  return static_cast<int>(std::clamp(std::sqrt(4e7 / static_cast<double>(lattice.volume())), 4.0, 40.0));
}

class Trials {
 public:
  Trials(GaugeField<double>& u, const std::vector<TermPtr>& terms, const FixedLevels& fixed, const TuneOptions& options,
         bool in_equilibrium, double floor, bool retrace)
      : u_(u),
        terms_(terms),
        fixed_(fixed),
        options_(options),
        in_equilibrium_(in_equilibrium),
        retrace_(retrace),
        budget_(options.trajectories.value_or(default_trajectories(u.lattice()))),
        goal_(first_goal(options, in_equilibrium)) {
    goal_.floor = floor;
  }

  std::optional<TestedPlan> run(const std::vector<TermProfile>& profiles) {
    constexpr int max_unstable = 8;
    const double wanted = wanted_acceptance(options_, in_equilibrium_);
    LevelPlan plan = plan_levels(profiles, fixed_, goal_);
    for (int unstable = 0;;) {
      const std::string fault = in_equilibrium_ ? run_batch(plan) : run_batch_from_start(plan);
      if (in_equilibrium_ && has_drifted()) return {};
      if (!fault.empty()) goal_.ceiling = plan.variance / 4;
      goal_.calibration = fitted_calibration(plan);
      const LevelPlan next = plan_levels(profiles, fixed_, goal_);
      if (!fault.empty()) {
        if (next.variance > goal_.ceiling) fail("the steps that are fixed are unstable: {}", fault);
        if (++unstable == max_unstable) fail("no stable setting was found: {}", fault);
        show(options_, fmt::format("unstable, so the steps get finer: {}", fault));
        plan = next;
        continue;
      }
      // A change of plan makes the earlier trajectories count for less, so it must gain something.
      const auto done = static_cast<int>(trials_.size());
      const double gain = goal_.cost_per_accepted(plan) / goal_.cost_per_accepted(next);
      const bool suffices = goal_.acceptance(plan) >= wanted || next.variance >= plan.variance;
      const bool stays = suffices && (gain < 1.08 || done >= budget_);
      if (stays && done >= budget_ && 2 * trials_of(plan) >= budget_) {
        return TestedPlan{plan, forecast(plan), trials_.front().plan.is_same_as(plan) ? retraced_ : std::nullopt};
      }
      if (!stays) plan = next;
    }
  }

 private:
  struct Trial {
    LevelPlan plan;
    double delta_h;
    double seconds;
    double plaquette;
  };

  /// Whether the plaquette has left its first value by far more than its fluctuation. A slow drift escapes the probe.
  [[nodiscard]] bool has_drifted() const {
    const double fluctuation = 0.12 / std::sqrt(static_cast<double>(u_.lattice().volume()));
    const std::span later = std::span(trials_).subspan(trials_.size() / 2);
    double drift = 0;
    for (const Trial& trial : later) drift += (trial.plaquette - first_plaquette_) / static_cast<double>(later.size());
    return std::abs(drift) > 0.005 + 4 * fluctuation;
  }

  /// Whether the last trial, if any, had another plan.
  [[nodiscard]] bool is_new(const LevelPlan& plan) const {
    return trials_.empty() || !trials_.back().plan.is_same_as(plan);
  }

  [[nodiscard]] int trials_of(const LevelPlan& plan) const {
    return static_cast<int>(std::ranges::count_if(trials_, [&](const Trial& t) { return t.plan.is_same_as(plan); }));
  }

  /// A new plan gets a whole batch. One that stays gets no more than it lacks: the rest of the budget, of which at
  /// least half must be its own.
  [[nodiscard]] int batch_size(const LevelPlan& plan) const {
    const int whole = std::max(budget_ / 4, std::min(budget_, 3));
    if (is_new(plan)) return whole;
    return std::clamp(std::max(budget_ - static_cast<int>(trials_.size()), (budget_ + 1) / 2 - trials_of(plan)), 1,
                      whole);
  }

  TrajectoryReport next_trajectory(const LevelPlan& plan) {
    const HmcOptions chain{fixed_.length, tuning_seed};
    if (++number_ == 1 && retrace_) {
      show(options_, "running the first trajectory there and back");
      return retraced_.emplace(retraced_trajectory(u_, plan.with_terms(terms_), chain, number_)).report;
    }
    return Hmc(u_, plan.with_terms(terms_), chain)
        .trajectory(number_, in_equilibrium_ ? Metropolis::yes : Metropolis::no);
  }

  /// Returns what showed the plan to be unstable, if anything did.
  std::string run_batch(const LevelPlan& plan) {
    const double spread =
        std::sqrt(std::max(goal_.variance, std::min(goal_.floor + goal_.calibration * plan.variance, 4.0)));
    const double spike = 2 + 4 * spread + spread * spread / 2;
    std::vector<int> steps(plan.levels.size());
    std::ranges::transform(plan.levels, steps.begin(), [](const LevelChoice& level) { return *level.steps; });
    if (is_new(plan))
      show(options_, fmt::format("trying the steps {}, with the terms on the levels {}", fmt::join(steps, ","),
                                 fmt::join(plan.term_levels, ",")));
    for (int left = batch_size(plan); left > 0; --left) {
      TrajectoryReport report;
      try {
        report = next_trajectory(plan);
      } catch (const Error& error) {
        return error.what();
      }
      std::array seconds{report.seconds};
      max_over_ranks(u_.lattice().communicator(), seconds);
      trials_.push_back({plan, report.delta_h, seconds[0], plaquette(u_)});
      show(options_, fmt::format("trajectory {} of about {}, with the steps {}: delta H {:+.3f} in {:.3g} s",
                                 trials_.size(), budget_, fmt::join(steps, ","), report.delta_h, seconds[0]));
      if (std::abs(report.delta_h) > spike) return fmt::format("a trajectory had delta H = {:.3g}", report.delta_h);
    }
    return "";
  }

  /// A chain will start from the same links, so each plan must hold there.
  std::string run_batch_from_start(const LevelPlan& plan) {
    std::string fault;
    keeping_links(u_, [&] { fault = run_batch(plan); });
    return fault;
  }

  /// The one at which the model gives the trials their mean acceptance. In equilibrium, delta H is negative with the
  /// probability 1 / (1 + exp |delta H|), and twice that is the acceptance. Unlike a variance, it is not spoilt by
  /// a single large value.
  [[nodiscard]] double fitted_calibration(const LevelPlan& plan) const {
    if (trials_.empty()) return goal_.calibration;
    // Of other plans, those count whose error is near this one's. The model relates them only roughly, so together they
    // weigh no more than three trials of its own.
    const auto nearness = [&](const Trial& trial) {
      const double ratio = (trial.plan.variance + 1e-300) / (plan.variance + 1e-300);
      return trial.plan.is_same_as(plan) ? 0 : 0.5 * std::min(ratio, 1 / ratio);
    };
    double others = 0;
    for (const Trial& trial : trials_) others += nearness(trial);
    const auto weight_of = [&](const Trial& trial) {
      return trial.plan.is_same_as(plan) ? 1 : nearness(trial) * 3 / std::max(others, 3.0);
    };
    // An error of the steps that is far below the floor cannot be seen.
    double low = std::clamp(goal_.floor / (4 * plan.variance + 1e-300), 1e-3, 1.0);
    double high = 1e30;
    for (int round = 0; round < 40; ++round) {
      const double middle = std::sqrt(low * high);
      double excess = 0;
      for (const Trial& trial : trials_) {
        const double seen = std::max(2 / (1 + std::exp(std::abs(trial.delta_h))), 0.02);
        excess += weight_of(trial) * (acceptance_at(goal_.floor + middle * trial.plan.variance) - seen);
      }
      (excess > 0 ? low : high) = middle;
    }
    // The logarithm of a fit to n trials has the variance 2.3 / n, which for a few is more than the model's own
    // error. So the fit moves towards 1, as it would under a prior of exp(-|log c| / 0.75).
    const double noise = std::exp(3.0 / static_cast<double>(trials_.size()));
    return std::clamp(1.0, low / noise, low * noise);
  }

  [[nodiscard]] Forecast forecast(const LevelPlan& plan) const {
    Forecast result{.acceptance = goal_.acceptance(plan), .in_equilibrium = in_equilibrium_};
    for (const Trial& trial : trials_) {
      if (trial.plan.is_same_as(plan)) result.seconds += (trial.seconds - result.seconds) / ++result.trajectories;
    }
    return result;
  }

  GaugeField<double>& u_;
  const std::vector<TermPtr>& terms_;
  const FixedLevels& fixed_;
  const TuneOptions& options_;
  bool in_equilibrium_;
  bool retrace_;
  int budget_;
  PlanGoal goal_;
  double first_plaquette_ = plaquette(u_);
  std::vector<Trial> trials_;
  std::optional<RetracedTrajectory> retraced_;
  int number_ = 0;
};

}  // namespace

void check_tune_options(const Communicator& comm, const TuneOptions& options, double length) {
  agree(comm, [&] {
    if (!(options.acceptance >= 0.1 && options.acceptance <= 0.99)) {
      fail("tuning: the acceptance {} is not between 0.1 and 0.99", options.acceptance);
    }
    if (options.trajectories.value_or(1) < 1) fail("tuning: it needs at least one trajectory");
    if (!(length > 0 && std::isfinite(length))) fail("tuning: the length {} is not positive", length);
  });
}

PlanGoal first_goal(const TuneOptions& options, bool in_equilibrium) {
  // The cost of an accepted trajectory is flat near 80%, and without a margin every second batch of trials would call
  // for another plan.
  constexpr double margin = 0.6;
  return {margin * variance_at(wanted_acceptance(options, in_equilibrium))};
}

std::optional<TestedPlan> test_plans(GaugeField<double>& u, const std::vector<TermPtr>& terms,
                                     const std::vector<TermProfile>& profiles, const FixedLevels& fixed,
                                     const TuneOptions& options, bool in_equilibrium, double floor, bool retrace) {
  std::optional<TestedPlan> tested;
  keeping_links(u, [&] { tested = Trials(u, terms, fixed, options, in_equilibrium, floor, retrace).run(profiles); });
  return tested;
}

}  // namespace trefoil::detail
