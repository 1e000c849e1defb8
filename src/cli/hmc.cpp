// `trefoil hmc` and `trefoil measure`. The library does the work, and this adds the signals, the progress and the
// summary.
#include <fmt/core.h>
#include <mpi.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <csignal>
#include <map>
#include <string>
#include <vector>

#include "any_rank.hpp"
#include "commands.hpp"
#include "links.hpp"
#include "page.hpp"
#include "plot.hpp"
#include "trefoil/core/error.hpp"
#include "trefoil/ensemble/chain.hpp"
#include "trefoil/ensemble/estimate.hpp"

namespace trefoil::cli {
namespace {

/// The one that has asked the run to stop, or 0.
std::atomic<int> stop_signal = 0;

/// A time limit counts from here, before MPI starts.
const auto started = std::chrono::steady_clock::now();

/// Shows each trajectory, with the time that is left at this run's pace.
auto chain_progress(Progress& progress, int trajectories) {
  return [&progress, trajectories, done = 0, begun = 0.0](const HistoryRow& row, const GaugeField<double>&) mutable {
    if (done++ == 0) begun = MPI_Wtime() - row.at("seconds");
    const auto number = static_cast<int>(row.at("trajectory"));
    const auto left = std::lround((MPI_Wtime() - begun) / done * (trajectories - number));
    progress.show(fmt::format("trajectory {} of {}, plaquette {:.6f}, delta H {:+.3f}, {}:{:02}:{:02} left", number,
                              trajectories, row.at("plaquette"), row.at("delta_h"), left / 3600, left / 60 % 60,
                              left % 60));
  };
}

Report summarise(const ChainReport& chain) {
  const auto column = [&](const std::string& name) { return chain.history.column(name, chain.thermalisation); };
  const std::vector<double> plaquettes = column("plaquette");
  std::vector<double> weights = column("delta_h");
  for (double& weight : weights) weight = std::exp(-weight);

  std::map<std::string, double> seconds = chain.checkpoint.seconds;
  double total = 0;
  for (const auto& part : seconds) total += part.second;
  std::vector<TimeShare> parts;
  parts.reserve(chain.terms.size() + 2);
  for (const std::string& name : chain.terms) {
    parts.push_back({name, estimate_mean(column("force_" + name)).mean, seconds[name] / total});
  }
  for (const char* name : {"shared_force", "rest"}) parts.push_back({name, NAN, seconds[name] / total});

  Report report{{"trajectories", chain.checkpoint.trajectory},
                {"seed", chain.checkpoint.seed},
                {"averaged", static_cast<int>(weights.size())},
                {"acceptance", estimate_mean(column("accepted")).mean}};
  for (const auto& [name, estimate] : chain.analysis.quantities) {
    add_estimate(report, name, estimate);
    report.emplace_back(name + "_tau", estimate.tau);
  }
  add_estimate(report, "exp_minus_delta_h", estimate_mean(weights, plaquettes));
  if (const std::vector<double> left = chain.history.column("reversed_links"); !left.empty()) {
    report.emplace_back("irreversibility", *std::max_element(left.begin(), left.end()));
  }
  report.emplace_back("terms", parts);
  report.insert(report.end(), {{"ranks", chain.ranks},
                               {"transport", transport_name(chain.transport)},
                               {"peak_bytes", std::uint64_t{chain.peak_bytes}}});
  if (!chain.analysis.warnings.empty()) report.emplace_back("warnings", chain.analysis.warnings);
  return report;
}

ChainOptions attended(const Communicator& comm, const Arguments& arguments, const RunFile& run, Progress& progress) {
  for (const int signal : {SIGTERM, SIGUSR1}) std::signal(signal, [](int number) { stop_signal = number; });
  ChainOptions options = chain_options(comm, arguments);
  options.progress = chain_progress(progress, run.trajectories());
  options.stop = [] { return stop_signal != 0; };
  options.plot = plot;
  options.activity = [&](const std::string& text) { progress.show(text); };
  options.page = [&](const ChainReport& chain) { return page(run.output().filename(), chain); };
  if (arguments.time_limit) {
    const std::chrono::duration<double> used = std::chrono::steady_clock::now() - started;
    options.time_limit = std::max(*arguments.time_limit - used.count(), 1e-9);
  }
  return options;
}

Status status_of(const Communicator& comm, const ChainReport& chain) {
  if (chain.is_out_of_time) tell(comm, "stopped before the time limit; the same command continues");
  return chain.is_out_of_time ? out_of_time : done;
}

void require_not_stopped(const Communicator& comm, const std::string& when) {
  if (!any_rank(comm, stop_signal != 0)) return;
  throw Error(fmt::format("stopped by {}{}; the same command continues",
                          any_rank(comm, stop_signal == SIGTERM) ? "SIGTERM" : "SIGUSR1", when));
}

}  // namespace

Report run_hmc(const Communicator& comm, const Arguments& arguments, Status& status) {
  const RunFile run(comm, arguments.run_file);
  Progress progress(comm, arguments.verbose);
  const ChainReport chain = run_chain(comm, run, attended(comm, arguments, run, progress));
  require_not_stopped(comm, fmt::format(" after trajectory {}", chain.checkpoint.trajectory));
  status = status_of(comm, chain);
  return summarise(chain);
}

Report run_measure(const Communicator& comm, const Arguments& arguments, Status& status) {
  const RunFile run(comm, arguments.run_file);
  Progress progress(comm, arguments.verbose);
  const ChainReport chain = measure_chain(comm, run, attended(comm, arguments, run, progress));
  require_not_stopped(comm, "");
  status = status_of(comm, chain);
  return summarise(chain);
}

}  // namespace trefoil::cli
