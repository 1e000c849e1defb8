#include "hmc/level_plan.hpp"

#include "support/support.hpp"

namespace trefoil::test {
namespace {

using detail::FixedLevels;
using detail::LevelPlan;
using detail::plan_levels;
using detail::TermProfile;

/// A dear term with a slow force, and a cheap one with a fast force.
std::vector<TermProfile> dear_and_cheap() {
  return {{.force_cost = 1000, .slope2 = 1e4, .third2 = 1e7}, {.force_cost = 1, .slope2 = 1e8, .third2 = 1e12}};
}

TEST(LevelPlan, PutsADearSlowForceOutsideAndMeetsItsGoal) {
  const LevelPlan plan = plan_levels(dear_and_cheap(), {}, {.variance = 0.2});
  EXPECT_LT(plan.term_levels[0], plan.term_levels[1]);
  EXPECT_LE(plan.variance, 0.2);
  EXPECT_GT(plan_levels(dear_and_cheap(), {}, {.variance = 0.002}).cost, plan.cost);
  EXPECT_GT(plan_levels(dear_and_cheap(), {.term_levels = {0, 0}}, {.variance = 0.2}).cost, 2 * plan.cost);
  EXPECT_LT(plan_levels(dear_and_cheap(), {}, {.variance = 0.2, .ceiling = 0.01}).variance, 0.01);
}

TEST(LevelPlan, LeavesRoomForTheErrorOfCheapForces) {
  const detail::PlanGoal goal{.variance = 0.2, .floor = 0.09};
  const LevelPlan plan = plan_levels(dear_and_cheap(), {}, goal);
  EXPECT_LE(plan.variance, 0.11);
  EXPECT_EQ(goal.acceptance(plan), detail::acceptance_at(0.09 + plan.variance));
  EXPECT_EQ((detail::PlanGoal{.variance = 0.2, .floor = 5}).limit(), 0.1);
}

TEST(LevelPlan, KeepsAStiffModeFarFromItsInstability) {
  const std::vector<TermProfile> stiff{{.force_cost = 1, .slope2 = 1, .third2 = 1, .own_frequency = 20}};
  const FixedLevels leapfrog{1, {{Integrator::leapfrog}}};
  EXPECT_EQ(plan_levels(stiff, leapfrog, {.variance = 0.2}).levels[0].steps, 23);  // it is unstable below 10
  const LevelPlan plan = plan_levels(stiff, {}, {.variance = 0.2, .calibration = 1e-3});
  EXPECT_GT(plan.forces(plan.term_levels[0]), 20);
}

TEST(LevelPlan, FollowsItsGoalBesideFixedStepsThatAreLessSafe) {
  std::vector<TermProfile> terms = dear_and_cheap();
  terms[0].own_frequency = 50;
  const FixedLevels fixed{1, {{Integrator::force_gradient, 20}, {}}, {0, 1}};
  const LevelPlan fine = plan_levels(terms, fixed, {.variance = 1e-8});
  const LevelPlan coarse = plan_levels(terms, fixed, {.variance = 0.2});
  EXPECT_LE(fine.variance, 1e-8);
  EXPECT_LT(coarse.cost, fine.cost);
}

TEST(LevelPlan, KeepsWhatIsFixedEvenIfThatMissesTheGoal) {
  const FixedLevels fixed{1, {{Integrator::leapfrog, 2}, {.steps = 5}}, {std::nullopt, 0}};
  const LevelPlan plan = plan_levels(dear_and_cheap(), fixed, {.variance = 0.2});
  ASSERT_EQ(plan.levels.size(), 2);
  EXPECT_TRUE(plan.levels[0] == fixed.levels[0]);
  EXPECT_EQ(plan.levels[1].steps, 5);
  EXPECT_EQ(plan.term_levels[1], 0);
  EXPECT_GT(plan.variance, 0.2);
}

TEST(LevelPlan, KnowsTheAcceptanceOfAGaussianDeltaH) {
  constexpr double variance = 0.6;
  constexpr double step = 1e-3;
  double accepted = 0;
  for (int k = -8000; k <= 8000; ++k) {
    const double delta_h = variance / 2 + k * step * std::sqrt(variance);
    accepted += std::min(1.0, std::exp(-delta_h)) * std::exp(-k * step * k * step / 2) * step / std::sqrt(2 * M_PI);
  }
  EXPECT_NEAR(detail::acceptance_at(variance), accepted, 1e-6);
  EXPECT_NEAR(detail::variance_at(accepted), variance, 1e-5);
}

}  // namespace
}  // namespace trefoil::test
