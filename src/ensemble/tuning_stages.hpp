// When and how a chain whose run file has no steps tunes itself. It counts its costs instead of timing them, so a stage
// that is repeated after a kill makes the same choices.
#pragma once

#include "ensemble/checkpoint.hpp"

namespace trefoil::detail {

/// The run file's, or what the chain has stored for that file. Collective.
std::optional<Algorithm> algorithm_in_use(const Communicator& comm, const RunSettings& run, const ChainState& chain);

/// Before the chain's next trajectory.
bool is_tuning_due(const RunSettings& run, const ChainState& chain);

/// Whether a trajectory of the thermalisation calls for a stage before its time.
inline bool outgrows_tuning(double delta_h) { return std::abs(delta_h) > 5; }

struct TuningStage {
  std::string file_text;  ///< for the run's folder
  std::string remark;     ///< for the user; mostly empty
};

/// Stores its choices in `chain`. Collective.
TuningStage tune_stage(GaugeField<double>& u, const RunSettings& run, ChainState& chain,
                       const std::function<void(const std::string&)>& progress);

}  // namespace trefoil::detail
