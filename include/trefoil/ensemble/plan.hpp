/// \file
/// What a chain would need on any number of ranks.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trefoil/ensemble/run_file.hpp"
#include "trefoil/io/gauge_file.hpp"
#include "trefoil/multigrid/multigrid.hpp"

namespace trefoil {

/// The job that a plan is for.
struct PlanOptions {
  int rank_count = 0;                  ///< 0 for as many as `ranks` has, or else for one
  std::optional<Coordinates> ranks{};  ///< as in `LatticeOptions`
  GaugeReadOptions start{};            ///< for the header of a start file
};

/// Memory is that of one rank's device, with the backend of this build, as `MemoryUse` counts it.
struct ChainPlan {
  Coordinates extents{};                     ///< of the whole lattice
  Coordinates ranks{};                       ///< along each direction
  Coordinates local_extents{};               ///< of a block
  std::optional<MultigridPlan> multigrid{};  ///< of the first action that may use one
  std::size_t peak_bytes = 0;                ///< an estimate for the trajectories, if each such action does
  /// The same if no action does. It is empty if none may, or if one must.
  std::optional<std::size_t> peak_bytes_without_multigrid{};
  std::vector<std::string> assumptions{};  ///< on what only the links or the tuning will decide
};

/// It reads the header of the chain's checkpoint or of its start file, writes nothing, and makes no lattice. So it
/// needs MPI, but no Runtime and no GPU. Collective.
ChainPlan plan_chain(const Communicator& comm, const RunFile& run, const PlanOptions& options = {});

}  // namespace trefoil
