// What is made of a history.
#pragma once

#include "cli/report.hpp"
#include "ensemble/checkpoint.hpp"
#include "ensemble/history.hpp"

namespace trefoil::cli {

/// Averages over the trajectories after `skipped`. `terms` names those of the run.
Report summarise(const History& history, const Chain& chain, int skipped, const std::vector<std::string>& terms);

/// The plaquette and delta H against the trajectory, as SVG.
std::string plot(const History& history);

}  // namespace trefoil::cli
