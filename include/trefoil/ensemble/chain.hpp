/// \file
/// Generating an ensemble: a chain of hybrid Monte Carlo trajectories, in a folder from which it can be continued.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "trefoil/core/communicator.hpp"
#include "trefoil/ensemble/checkpoint.hpp"
#include "trefoil/ensemble/history.hpp"
#include "trefoil/ensemble/measurements.hpp"
#include "trefoil/ensemble/run_file.hpp"
#include "trefoil/field/fields.hpp"
#include "trefoil/io/gauge_file.hpp"
#include "trefoil/lattice/lattice.hpp"

namespace trefoil {

/// A chain at the end of a run. All ranks get the same, but for the times in the checkpoint, which are their own.
struct ChainReport {
  Checkpoint checkpoint{};           ///< short of `RunFile::trajectories` if the run was stopped
  ChainHistory history{};            ///< with the rows of earlier runs
  int thermalisation = 0;            ///< the trajectories up to this one are to be left out of averages
  std::vector<std::string> terms{};  ///< the names of this run's action terms, as in `Hmc::term_names`
  ChainMeasurements measurements{};  ///< with those of earlier runs
  ChainAnalysis analysis{};          ///< of all that
  bool is_out_of_time = false;       ///< the time limit has ended the run while there was work left
  Coordinates ranks{};               ///< the rank grid of this run
  Transport transport{};             ///< of its halos
  std::size_t peak_bytes = 0;        ///< the most device memory that a rank has held in it
};

/// What the folder of a chain holds, apart from its links.
struct StoredChain {
  Checkpoint checkpoint{};  ///< the newest that is sound
  ChainHistory history{};   ///< up to that
  /// Of those trajectories. If the keys of a table have changed, only the results for those that were measured last.
  ChainMeasurements measurements{};
  int thermalisation = 0;  ///< as in the `ChainReport` of the last run
};

/// Nothing in the folder changes, so a run may be alive in it. Collective; all ranks get the same.
StoredChain read_chain(const Communicator& comm, const std::filesystem::path& folder);

/// How a run uses the ranks, and what it calls on its way. Any function may be left out, on all ranks alike.
struct ChainOptions {
  std::optional<Coordinates> ranks{};          ///< as in `LatticeOptions`
  Transport transport = Transport::automatic;  ///< of halos
  /// Called on all ranks once a trajectory is on the disk, with its row and its links. It may measure on them.
  std::function<void(const HistoryRow& row, const GaugeField<double>& u)> progress{};
  /// Asked on all ranks before each trajectory. The run ends if it returns true on any.
  std::function<bool()> stop{};
  /// Told on the first rank alone of what the run did unasked, such as setting a file aside.
  std::function<void(const std::string& text)> note{};
  /// Returns the text of history.svg. It is called on the first rank alone, at most once a minute and at the end.
  std::function<std::string(const ChainHistory& history)> plot{};
  /// Reads the start file of a new chain onto a lattice of its own, on all ranks. It gets the extents and the boundary
  /// that the run file states. By default the file must be sound, and a boundary sign that is folded into its links is
  /// removed.
  std::function<GaugeField<double>(const std::filesystem::path& file, const GaugeReadOptions& stated)> read_start{};
  /// Told on all ranks of each step of the work, while a chain tunes itself or measures.
  std::function<void(const std::string& text)> activity{};
  /// Gives the text of report.html, as `plot` does that of history.svg.
  std::function<std::string(const ChainReport& chain)> page{};
  /// Seconds from the call. The run ends once what is left is less than 1.5 times its longest trajectory or
  /// measurement, plus 5% of the limit or a minute, whichever is less. It is an error if it has finished none by then.
  std::optional<double> time_limit{};
};

/// Starts the chain that a run file describes, or continues it from the checkpoint in its folder. Collective.
///
/// Without levels in the run file, the chain tunes itself, in stages during the thermalisation and for good at its end.
///
/// A checkpoint is written after every trajectory, so an error or a kill costs only the one under way. A continued
/// chain is the same bit for bit on the same build and rank grid. The run is refused if another is alive in the folder,
/// or if the chain there has other physics or another seed. The folder is held by a thread that makes no MPI calls.
ChainReport run_chain(const Communicator& comm, const RunFile& run, const ChainOptions& options = {});

/// Makes the run file's measurements on the chain's saved configurations that lack them, or on which they have failed.
/// It runs no trajectory, and holds the folder as a run does. Collective.
ChainReport measure_chain(const Communicator& comm, const RunFile& run, const ChainOptions& options = {});

}  // namespace trefoil
