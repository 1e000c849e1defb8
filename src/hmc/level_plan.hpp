// A model of the cost of a nested integrator and of the variance of its delta H, and the search for the best one.
#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "hmc/probe.hpp"

namespace trefoil::detail {

/// A level of which either part may be left to the tuner.
struct LevelChoice {
  std::optional<Integrator> integrator{};
  std::optional<int> steps{};

  bool operator==(const LevelChoice&) const = default;
};

/// What the user has fixed.
struct FixedLevels {
  double length = 1;
  std::vector<LevelChoice> levels{};              ///< none leaves their number open too
  std::vector<std::optional<int>> term_levels{};  ///< none, or one for each term
};

inline constexpr std::size_t max_tuned_levels = 4;

struct LevelPlan {
  std::vector<LevelChoice> levels;  ///< with nothing left out
  std::vector<int> term_levels;
  double cost = 0;
  double variance = 0;  ///< of delta H, before any calibration

  [[nodiscard]] bool is_same_as(const LevelPlan& other) const {
    return levels == other.levels && term_levels == other.term_levels;
  }
  /// How many a term on that level takes in a trajectory.
  [[nodiscard]] double forces(int level) const;
  [[nodiscard]] std::vector<IntegratorLevel> with_terms(const std::vector<TermPtr>& terms) const;
};

/// Of a Gaussian delta H whose exp(-delta H) has the mean 1.
double acceptance_at(double variance);
double variance_at(double acceptance);

struct PlanGoal {
  double variance;
  double calibration = 1;  ///< real variances over those of the model
  /// A variance of the model that must not be reached, because a trajectory near it was unstable.
  double ceiling = std::numeric_limits<double>::infinity();
  /// The part of the real variance that no steps remove, because the forces are approximations.
  double floor = 0;

  /// The most that the model may give. The steps get at least half of the variance.
  [[nodiscard]] double limit() const {
    return std::min(std::max(variance - floor, variance / 2) / calibration, ceiling);
  }
  [[nodiscard]] double acceptance(const LevelPlan& plan) const {
    return acceptance_at(floor + calibration * plan.variance);
  }
  [[nodiscard]] double cost_per_accepted(const LevelPlan& plan) const { return plan.cost / acceptance(plan); }
};

/// The plan with the least cost for each accepted trajectory, of those that meet the goal. If the fixed steps let none
/// meet it, the one that comes nearest.
LevelPlan plan_levels(const std::vector<TermProfile>& terms, const FixedLevels& fixed, const PlanGoal& goal);

}  // namespace trefoil::detail
