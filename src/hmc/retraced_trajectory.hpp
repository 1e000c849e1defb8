#pragma once

#include "trefoil/hmc/hmc.hpp"

namespace trefoil::detail {

struct RetracedTrajectory {
  TrajectoryReport report;  ///< of the way there
  Irreversibility left;
};

/// `Hmc::trajectory` and `Hmc::check_reversibility` of the same number in one, so that the way there is run only once.
/// It leaves the links as `Hmc::trajectory` would.
RetracedTrajectory retraced_trajectory(GaugeField<double>& u, std::vector<IntegratorLevel> levels,
                                       const HmcOptions& options, int number);

}  // namespace trefoil::detail
