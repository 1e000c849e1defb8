/// \file
/// Turning a run file that states the physics into one that is fast. docs/tuning.md describes the method.
#pragma once

#include <filesystem>

#include "trefoil/ensemble/chain.hpp"
#include "trefoil/hmc/tune.hpp"

namespace trefoil {

/// Chooses all that `run` leaves open, and writes the whole run file to `out`, which it replaces. Collective.
///
/// It works on the links of the chain's checkpoint if its folder has one, and otherwise on the start. It changes
/// nothing in that folder. Of `chain` it uses the ranks, the transport, `note` and `read_start`.
Forecast tune_run(const Communicator& comm, const RunFile& run, const std::filesystem::path& out,
                  const TuneOptions& options = {}, const ChainOptions& chain = {});

}  // namespace trefoil
