#pragma once

#include "core/collective.hpp"
#include "ensemble/measurement_files.hpp"
#include "ensemble/run_folder.hpp"
#include "trefoil/ensemble/chain.hpp"

namespace trefoil::detail {

/// The measurements of a chain whose history is open: which are due, and what they have given. Every member is
/// collective.
class ChainMeasurer {
 public:
  ChainMeasurer(Communicator comm, const RunSettings& run, RunFolder& folder, const ChainOptions& options);

  enum class Failed { stays, is_repeated };

  /// Whether any is due after that trajectory, and has not been made.
  [[nodiscard]] bool lacks(const ChainState& chain, int trajectory, Failed failed) const;
  /// Makes those, on the links of that trajectory. A stop comes between two of them.
  void fill_in(const ChainState& chain, int trajectory, const GaugeField<double>& u, Failed failed);
  /// If the run file leaves more trajectories out than the checkpoint knows of, it tells the folder's readers.
  void keep_thermalisation(const ChainState& chain) const;

  /// Whether it has made any.
  [[nodiscard]] bool has_succeeded() const { return has_succeeded_; }
  /// All but its terms, and what belongs to this run alone.
  [[nodiscard]] ChainReport report(const ChainState& chain) const;
  /// The copies as CSV, the plot and the page.
  void write_files(const ChainReport& report);

 private:
  [[nodiscard]] bool lacks(const MeasureEntry& entry, const ChainState& chain, int trajectory, Failed failed) const;

  Communicator comm_;
  const RunSettings& run_;
  RunFolder& folder_;
  const ChainOptions& options_;
  MeasurementFiles files_;
  ChainMeasurements results_;
  bool has_succeeded_ = false;
};

inline bool is_stopped(const Communicator& comm, const ChainOptions& options) {
  return any_rank(comm, options.stop && options.stop());
}

}  // namespace trefoil::detail
