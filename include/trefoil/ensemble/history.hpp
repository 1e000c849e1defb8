/// \file
/// What a chain has measured on each of its trajectories.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "trefoil/core/communicator.hpp"

namespace trefoil {

/// The numbers of one trajectory, by the names of the columns of history.csv, such as `plaquette` and `delta_h`.
using HistoryRow = std::map<std::string, double>;

/// The history of a chain.
struct ChainHistory {
  std::map<int, HistoryRow> rows{};  ///< by trajectory, from 1

  /// The values of one column in their order, from the rows after the trajectory `after` that have it. Not collective.
  [[nodiscard]] std::vector<double> column(const std::string& name, int after = 0) const;
};

/// The history of the chain in a folder, up to its checkpoint. Rows that `checkpoint.record` has lost come from
/// history.csv. Nothing in the folder changes, so a run may be alive in it. Collective; all ranks get the rows.
ChainHistory read_history(const Communicator& comm, const std::filesystem::path& folder);

}  // namespace trefoil
