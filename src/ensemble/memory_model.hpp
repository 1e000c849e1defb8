#pragma once

#include <functional>

#include "ensemble/run_file.hpp"
#include "lattice/rank_grid.hpp"

namespace trefoil::detail {

/// An estimate of the most that trajectories hold on a rank's device. Each rational action must have its range. Those
/// that `with_multigrid` accepts use one.
std::size_t trajectory_bytes(const RankGrid& grid, const TimeBoundary& boundary, const Algorithm& algorithm,
                             const std::function<bool(const ActionEntry&)>& with_multigrid);

}  // namespace trefoil::detail
