/// \file
/// Checkpoints. Each is an ILDG file, so `read_gauge` takes its links.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "trefoil/core/communicator.hpp"

namespace trefoil {

/// Where a chain stands, apart from its links.
struct Checkpoint {
  int trajectory = 0;      ///< the last one that has ended
  int last_unchecked = 0;  ///< the last one without the Metropolis step
  std::uint64_t seed = 0;  ///< as the run file gave it, or as it was drawn
  /// The `HmcOptions::seed` that continues the chain: `seed`, mixed with the links of any start file.
  std::uint64_t key = 0;
  /// The time of all trajectories so far: for each term by its name, for `shared_force`, and for the `rest`.
  std::map<std::string, double> seconds{};
};

/// Reads a file such as `checkpoint` in the folder of a chain, without its links. Collective.
Checkpoint read_checkpoint(const Communicator& comm, const std::filesystem::path& path);

}  // namespace trefoil
