// Real trajectories, which correct the model of level_plan.hpp and prove its choice.
#pragma once

#include "hmc/level_plan.hpp"
#include "hmc/retraced_trajectory.hpp"

namespace trefoil::detail {

void check_tune_options(const Communicator& comm, const TuneOptions& options, double length);

inline void show(const TuneOptions& options, const std::string& text) {
  if (options.progress) options.progress(text);
}

/// Before any trajectory has run.
PlanGoal first_goal(const TuneOptions& options, bool in_equilibrium);

struct TestedPlan {
  LevelPlan plan;
  Forecast forecast;
  std::optional<RetracedTrajectory> retraced{};  ///< the first trajectory, if it was retraced and had this plan
};

/// Runs trajectories from the present links, and plans anew until one plan has had enough of them, none unstable.
/// It leaves the links as they were. It gives up if links that seemed to be in equilibrium drift away. `floor`
/// is as in PlanGoal. With `retrace`, which is for links in equilibrium, the first trajectory is also run back.
std::optional<TestedPlan> test_plans(GaugeField<double>& u, const std::vector<TermPtr>& terms,
                                     const std::vector<TermProfile>& profiles, const FixedLevels& fixed,
                                     const TuneOptions& options, bool in_equilibrium, double floor = 0,
                                     bool retrace = false);

}  // namespace trefoil::detail
