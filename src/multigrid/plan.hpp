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
  std::size_t messages = 0;  ///< the largest, in one direction of travel; its buffer serves all of a lattice's messages
  std::size_t halos = 0;     ///< at most, of the fine operator
};

MultigridBytes multigrid_bytes(const RankGrid& grid, const std::vector<MultigridLevel>& levels, int smoothing_steps);

}  // namespace trefoil::detail
