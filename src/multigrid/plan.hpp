#pragma once

#include "lattice/rank_grid.hpp"
#include "trefoil/multigrid/multigrid.hpp"

namespace trefoil::detail {

/// `plan_multigrid`, for a lattice that need not exist.
MultigridPlan plan_levels(const RankGrid& grid, const MultigridOptions& options);

/// What the levels keep beside the fine operator, and the temporaries of a set-up.
struct MultigridBytes {
  std::size_t kept = 0;
  std::size_t set_up = 0;
};

MultigridBytes multigrid_bytes(const RankGrid& grid, const std::vector<MultigridLevel>& levels, int smoothing_steps);

}  // namespace trefoil::detail
