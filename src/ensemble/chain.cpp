// Runs a chain, and hands each trajectory to its folder.
#include "trefoil/ensemble/chain.hpp"

#include <mpi.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "ensemble/chain_measurer.hpp"
#include "ensemble/cheap_forces.hpp"
#include "ensemble/checkpoint.hpp"
#include "ensemble/run_file.hpp"
#include "ensemble/run_folder.hpp"
#include "ensemble/start.hpp"
#include "ensemble/time_limit.hpp"
#include "ensemble/tuning_stages.hpp"
#include "io/input_file.hpp"
#include "trefoil/field/random.hpp"
#include "trefoil/gauge/observables.hpp"
#include "trefoil/hmc/hmc.hpp"

namespace trefoil::detail {
namespace {

/// A plot takes time in proportion to the whole history, so it is not drawn after every trajectory.
constexpr double seconds_between_plots = 60;

/// A run's options, whose `stop` also watches the time limit, and what only the run knows of its report.
class Job {
 public:
  Job(const Communicator& comm, const ChainOptions& given) : options(given) {
    if (!given.time_limit) return;
    agree(comm, [&] {
      if (!(*given.time_limit > 0)) fail("the time limit is {} seconds, and must be above 0", *given.time_limit);
    });
    limit_.emplace(*given.time_limit, MPI_Wtime());
    options.stop = [this, stop = given.stop] { return limit_->is_up(MPI_Wtime()) || (stop && stop()); };
  }
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  void complete(ChainReport& report, const Lattice& lattice, bool has_advanced) const {
    const Communicator& comm = lattice.communicator();
    auto peak = static_cast<double>(lattice.memory_use().peak_bytes);
    max_over_ranks(comm, {&peak, 1});
    report.ranks = lattice.ranks();
    report.transport = lattice.transport();
    report.peak_bytes = static_cast<std::size_t>(peak);
    report.is_out_of_time = any_rank(comm, limit_ && limit_->was_up());
    if (report.is_out_of_time && !has_advanced)
      fail("the time limit has left no room for a trajectory or a measurement, or for the tuning before one");
  }

  ChainOptions options;

 private:
  std::optional<TimeLimit> limit_;
};

/// Where a run starts from.
struct Position {
  ChainState chain;
  GaugeField<double> u;
};

Position starting_position(const Communicator& comm, const RunSettings& run, const ChainOptions& options,
                           RunFolder& folder) {
  std::optional<RunFolder::Stored> stored = folder.read_checkpoint(
      [&](const GaugeFileHeader& header) { return lattice_of_checkpoint(comm, run, options, header); });
  const std::uint64_t drawn = from_first_rank(comm, fresh_seed());
  ChainState chain = naming(CheckpointFiles(run.output).last, [&] {
    return chain_for(run, stored ? std::optional(stored->chain) : std::nullopt, drawn);
  });
  if (chain.trajectory > 0) return {chain, std::move(*stored->links)};

  GaugeField<double> u = start_links(comm, run, options, chain.seed);
  if (!run.start.empty() && chain.version > 1) chain.key = seed_for_start(chain.seed, u);
  return {chain, std::move(u)};
}

/// Returns false, with a note, if the file is damaged or is not of that trajectory.
bool read_configuration(GaugeField<double>& u, const std::filesystem::path& path, const ChainHistory& history,
                        int number, const ChainOptions& options) {
  try {
    read_gauge(u, path);
    const auto row = history.rows.find(number);
    if (row != history.rows.end() && row->second.contains("plaquette") &&
        std::abs(row->second.at("plaquette") - plaquette(u)) <= 1e-6)
      return true;
    fail("{}: the history does not have its plaquette", path.string());
  } catch (const Error& error) {
    on_first_rank(u.lattice().communicator(), [&] {
      if (options.note) options.note(fmt::format("{}; it is not measured", error.what()));
    });
    return false;
  }
}

class Run {
 public:
  Run(Communicator comm, const RunSettings& file, RunFolder& folder, Position start)
      : comm_(std::move(comm)), file_(file), folder_(folder), chain_(std::move(start.chain)), u_(std::move(start.u)) {
    if (file_.has_steps()) chain_.tuning.reset();
    if (const std::optional<Algorithm> algorithm = algorithm_in_use(comm_, file_, chain_)) build_hmc(*algorithm);
    // A checkpoint of version 1 stays until there is a trajectory, since it says which numbers the chain gets.
    if (chain_.trajectory == 0 && chain_.version > 1) folder_.write_checkpoint(chain_, u_);
    folder_.open_history(columns(), chain_, u_);
  }

  ChainReport finish(const Job& job) {
    const ChainOptions& options = job.options;
    const int first = chain_.trajectory;
    ChainMeasurer measurer(comm_, file_, folder_, options);
    measurer.keep_thermalisation(chain_);
    // That of a checkpoint comes after it, so a killed run makes up for it here.
    const auto measure = [&] { measurer.fill_in(chain_, chain_.trajectory, u_, ChainMeasurer::Failed::stays); };
    measure();
    double plotted = MPI_Wtime() - seconds_between_plots;
    while (chain_.trajectory < file_.trajectories && !is_stopped(comm_, options)) {
      if (is_tuning_due(file_, chain_) && !tune(options)) break;
      const HistoryRow row = advance(options);
      folder_.keep_trajectory(chain_, row, u_, chain_.trajectory % file_.save_every == 0);
      measure();
      if (any_rank(comm_, MPI_Wtime() - plotted >= seconds_between_plots)) {
        measurer.write_files(measurer.report(chain_));
        plotted = MPI_Wtime();
      }
      if (options.progress) options.progress(row, u_);
    }
    ChainReport report = measurer.report(chain_);
    report.terms = term_names();
    if (chain_.trajectory > 0) measurer.write_files(report);
    job.complete(report, u_.lattice(), chain_.trajectory > first || measurer.has_succeeded());
    return report;
  }

 private:
  void build_hmc(const Algorithm& algorithm) {
    terms_.emplace(u_, algorithm, chain_.force_ranges);
    take_terms();
  }

  void take_terms() { hmc_.emplace(u_, terms_->levels(), HmcOptions{file_.length, chain_.key}); }

  /// Returns false if the run was stopped meanwhile. Only the checkpoint then has the chain's links.
  bool tune(const ChainOptions& options) {
    struct Stopped : std::exception {};
    const auto progress = [&](const std::string& text) {
      if (options.activity) options.activity("tuning: " + text);
      if (is_stopped(comm_, options)) throw Stopped();
    };
    hmc_.reset();
    terms_.reset();
    try {
      const TuningStage stage = tune_stage(u_, file_, chain_, progress);
      folder_.write_tuned_file(chain_.trajectory, stage.file_text, stage.remark);
    } catch (const Stopped&) {
      return false;
    }
    chain_.seconds.clear();  // they are those of other terms
    build_hmc(*algorithm_in_use(comm_, file_, chain_));
    folder_.open_history(columns(), chain_, u_);
    return true;
  }

  [[nodiscard]] std::vector<std::string> term_names() const {
    return hmc_ ? hmc_->term_names() : std::vector<std::string>();
  }

  [[nodiscard]] Columns columns() const {
    Columns names{"trajectory", "plaquette", "delta_h", "accepted", "iterations"};
    for (const std::string& name : term_names()) names.push_back("force_" + name);
    if (file_.reversibility_every > 0) names.insert(names.end(), {"reversed_links", "reversed_delta_h"});
    names.emplace_back("seconds");
    return names;
  }

  void cover_spectra(int number, const ChainOptions& options) {
    if (number == file_.thermalisation + 1) chain_.force_ranges.clear();  // those of the start may be far too wide
    const bool were_fixed = number > file_.thermalisation && !chain_.force_ranges.empty();
    if (!terms_->cover_spectra()) return;
    take_terms();
    if (!were_fixed) return;
    on_first_rank(comm_, [&] {
      if (options.note) options.note(fmt::format("the range of a cheap force is widened for trajectory {}", number));
    });
  }

  HistoryRow advance(const ChainOptions& options) {
    const int number = chain_.trajectory + 1;
    const bool thermalising = number <= file_.thermalisation;
    HistoryRow row{{"trajectory", number}, {"iterations", 0}};
    TrajectoryReport report;
    try {
      cover_spectra(number, options);
      if (file_.reversibility_every > 0 && number % file_.reversibility_every == 0) {
        const Irreversibility left = hmc_->check_reversibility(number);
        row.insert({{"reversed_links", left.links}, {"reversed_delta_h", left.delta_h}});
      }
      report = hmc_->trajectory(number, thermalising ? Metropolis::no : Metropolis::yes);
    } catch (const Error& error) {
      fail("{}; {}", error.what(), save_failure(number));
    }
    chain_.trajectory = number;
    if (thermalising) chain_.last_unchecked = number;
    if (chain_.tuning) chain_.tuning->was_outgrown = thermalising && outgrows_tuning(report.delta_h);
    row.insert({{"plaquette", plaquette(u_)},
                {"delta_h", report.delta_h},
                {"accepted", report.accepted ? 1 : 0},
                {"seconds", report.seconds}});
    chain_.seconds["shared_force"] += report.shared_force_seconds;
    chain_.seconds["rest"] += report.seconds - report.shared_force_seconds;
    for (const TermReport& term : report.terms) {
      row["iterations"] += static_cast<double>(term.iterations);
      row["force_" + term.name] = term.force_norm;
      chain_.seconds[term.name] += term.seconds;
      chain_.seconds["rest"] -= term.seconds;
    }
    return row;
  }

  /// Says what came of it.
  std::string save_failure(int number) {
    try {
      if (!hmc_ || hmc_->failed_links() == nullptr) return "the checkpoint is saved";
      return "the links of that moment are in " + folder_.write_links("failed", number, *hmc_->failed_links()).string();
    } catch (const Error& error) {
      return error.what();
    }
  }

  Communicator comm_;
  const RunSettings& file_;
  RunFolder& folder_;
  ChainState chain_;
  GaugeField<double> u_;
  std::optional<ChainTerms> terms_;  ///< empty until a chain that tunes itself has done so, like the next
  std::optional<Hmc> hmc_;
};

}  // namespace
}  // namespace trefoil::detail

namespace trefoil {

ChainReport run_chain(const Communicator& comm, const RunFile& run, const ChainOptions& options) {
  using namespace detail;
  const RunSettings& settings = run.state();
  const Job job(comm, options);
  RunFolder folder(
      comm, settings.output, options.note ? options.note : [](const std::string&) {});
  return Run(comm, settings, folder, starting_position(comm, settings, options, folder)).finish(job);
}

ChainReport measure_chain(const Communicator& comm, const RunFile& run, const ChainOptions& options) {
  using namespace detail;
  const RunSettings& settings = run.state();
  const Job job(comm, options);
  on_first_rank(comm, [&] {
    if (!CheckpointFiles(settings.output).any()) fail("{}: it has no chain to measure", settings.output.string());
  });
  RunFolder folder(
      comm, settings.output, options.note ? options.note : [](const std::string&) {});
  auto [chain, u] = starting_position(comm, settings, options, folder);
  folder.open_history({"trajectory", "plaquette", "delta_h", "accepted", "iterations", "seconds"}, chain, u);
  ChainMeasurer measurer(comm, settings, folder, job.options);
  measurer.keep_thermalisation(chain);
  constexpr auto failed = ChainMeasurer::Failed::is_repeated;
  std::set<int> saved = folder.configurations();
  saved.erase(saved.upper_bound(chain.trajectory), saved.end());
  if (!saved.contains(chain.trajectory)) measurer.fill_in(chain, chain.trajectory, u, ChainMeasurer::Failed::stays);
  on_first_rank(comm, [&] {
    for (const MeasureEntry& entry : settings.measures) {
      const auto is_due = [&](int number) { return entry.is_reweighting() || number % entry.every == 0; };
      if (options.note && !saved.empty() && std::ranges::none_of(saved, is_due))
        options.note(
            fmt::format("{} has every = {}, and no saved trajectory is a multiple of that", entry.name, entry.every));
    }
  });
  const ChainHistory history = folder.history();
  for (const int number : saved) {
    if (!measurer.lacks(chain, number, failed) || is_stopped(comm, job.options)) continue;
    if (read_configuration(u, folder.links_path("cfg", number), history, number, options))
      measurer.fill_in(chain, number, u, failed);
  }
  ChainReport report = measurer.report(chain);
  if (!history.rows.empty()) {
    for (const auto& cell : history.rows.rbegin()->second) {
      if (cell.first.starts_with("force_")) report.terms.push_back(cell.first.substr(6));
    }
  }
  if (chain.trajectory > 0) measurer.write_files(report);
  job.complete(report, u.lattice(), measurer.has_succeeded());
  return report;
}

}  // namespace trefoil
