#include "trefoil/ensemble/tune.hpp"

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "ensemble/checkpoint.hpp"
#include "ensemble/files.hpp"
#include "ensemble/history.hpp"
#include "ensemble/start.hpp"
#include "ensemble/tune_algorithm.hpp"
#include "hmc/trials.hpp"
#include "io/input_file.hpp"
#include "trefoil/io/gauge_file.hpp"

namespace trefoil {
namespace {

using namespace detail;

GaugeField<double> links_to_tune_on(const Communicator& comm, const RunSettings& run, const ChainOptions& options) {
  const std::filesystem::path path = CheckpointFiles(run.output).newest(comm);
  if (any_rank(comm, comm.rank() == 0 && exists(path))) {
    const GaugeFileHeader header = inspect_gauge_file(comm, path);
    const ChainState stored = parse_checkpoint_note(comm, path, header.note);
    if (naming(path, [&] { return chain_for(run, stored, 0); }).trajectory > 0) {
      return read_gauge<double>(lattice_of_checkpoint(comm, run, options, header), path);
    }
  }
  return start_links(comm, run, options, run.seed.value_or(1));
}

void check_output(const RunSettings& run, const std::filesystem::path& out) {
  if (!is_directory(absolute(out).parent_path())) fail("{}: its folder does not exist", out.string());
  if (!exists(out)) return;
  const CheckpointFiles files(run.output);
  for (const std::filesystem::path& kept :
       {run.start, files.last, files.previous, run.output / HistoryFiles::record_name}) {
    if (exists(kept) && equivalent(kept, out))
      fail("{}: the chain needs that file, so it is not replaced", out.string());
  }
}

}  // namespace

Forecast tune_run(const Communicator& comm, const RunFile& run, const std::filesystem::path& out,
                  const TuneOptions& options, const ChainOptions& chain) {
  const RunSettings& settings = run.state();
  check_tune_options(comm, options, settings.length);
  on_first_rank(comm, [&] { check_output(settings, out); });
  GaugeField<double> u = links_to_tune_on(comm, settings, chain);
  const TunedAlgorithm tuned = tune_algorithm(u, settings, options, Care::full);
  on_first_rank(comm, [&] { replace_file(out, tuned_file_text(settings, tuned, out.parent_path(), options.costs)); });
  return tuned.forecast;
}

}  // namespace trefoil
