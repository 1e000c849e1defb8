#include "ensemble/tuning_stages.hpp"

#include <fmt/core.h>

#include "core/collective.hpp"
#include "ensemble/run_file_text.hpp"
#include "ensemble/tune_algorithm.hpp"
#include "io/checksum.hpp"

namespace trefoil::detail {
namespace {

/// Of all in the run file that a tuner takes as given.
std::uint32_t request_of(const RunSettings& run) {
  return crc_of(fmt::format("{}{}", run.length, algorithm_text(run)));
}

bool has_tuning(const RunSettings& run, const ChainState& chain) {
  return chain.tuning && chain.tuning->request == request_of(run);
}

/// After 4, 16, 64, ... trajectories in the first half of the thermalisation, and at its end.
bool is_stage(int trajectory, int thermalisation) {
  for (std::int64_t stage = 4; 2 * stage <= thermalisation; stage *= 4) {
    if (trajectory == stage) return true;
  }
  return trajectory == thermalisation;
}

}  // namespace

std::optional<Algorithm> algorithm_in_use(const Communicator& comm, const RunSettings& run, const ChainState& chain) {
  if (run.has_steps()) return run;
  std::optional<Algorithm> stored;
  if (has_tuning(run, chain)) agree(comm, [&] { stored = parse_algorithm(chain.tuning->algorithm); });
  return stored;
}

bool is_tuning_due(const RunSettings& run, const ChainState& chain) {
  if (run.has_steps()) return false;
  if (!has_tuning(run, chain) || chain.tuning->was_outgrown || is_stage(chain.trajectory, run.thermalisation))
    return true;
  return chain.trajectory > run.thermalisation && !chain.tuning->for_good;  // the user has shortened it
}

TuningStage tune_stage(GaugeField<double>& u, const RunSettings& run, ChainState& chain,
                       const std::function<void(const std::string&)>& progress) {
  const bool for_good = chain.trajectory >= run.thermalisation;
  TuneOptions options{.costs = Costs::counted, .progress = progress};
  if (!for_good) options.trajectories = 3;
  const TunedAlgorithm tuned = tune_algorithm(u, run, options, for_good ? Care::full : Care::rough);
  chain.tuning = {algorithm_text(tuned.algorithm), request_of(run), for_good};
  TuningStage stage{tuned_file_text(run, tuned, run.output, Costs::counted), ""};
  if (for_good && !tuned.forecast.in_equilibrium) {
    stage.remark = fmt::format(
        "the links are far from equilibrium after {} trajectories, so the chain goes on with safe but slow steps; "
        "with a longer thermalisation it is tuned again",
        chain.trajectory);
  }
  return stage;
}

}  // namespace trefoil::detail
