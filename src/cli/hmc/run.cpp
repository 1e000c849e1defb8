// `trefoil hmc`: runs a chain, and hands each trajectory to its folder.
#include <atomic>
#include <csignal>

#include "cli/commands.hpp"
#include "cli/hmc/summary.hpp"
#include "cli/links.hpp"
#include "core/collective.hpp"
#include "ensemble/run_folder.hpp"
#include "io/input_file.hpp"
#include "lattice/rank_grid.hpp"
#include "trefoil/trefoil.hpp"

namespace trefoil::cli {
namespace {

using detail::agree;
using detail::any_rank;
using detail::fail;

/// A plot takes time in proportion to the whole history, so it is not drawn after every trajectory.
constexpr double seconds_between_plots = 60;

/// The one that has asked the run to stop, or 0.
std::atomic<int> stop_signal = 0;

/// Terms with the same smearing share it.
std::vector<IntegratorLevel> build_levels(const RunFile& run, const GaugeField<double>& u) {
  std::vector<IntegratorLevel> levels = run.levels;
  std::map<std::pair<double, int>, SmearedLinks> smearings;
  for (const ActionEntry& a : run.actions) {
    const SmearedLinks& links = smearings.try_emplace({a.stout.rho, a.stout.steps}, u, a.stout).first->second;
    FermionOptions options = a.options;
    std::optional<Multigrid> multigrid;
    if (a.multigrid)
      options.solver.multigrid = &multigrid.emplace(CloverDirac(links.smeared(), a.quarks), *a.multigrid);
    const std::vector<TermPtr> pieces =
        a.kind == ActionKind::two_flavours ? split_two_flavour_terms(links, a.quarks, a.heavier, options)
        : a.kind == ActionKind::gauge      ? std::vector{gauge_term(u, a.beta, a.c1)}
                                           : std::vector{one_flavour_term(links, a.quarks, options, a.range)};
    for (std::size_t i = 0; i < pieces.size(); ++i) levels[a.levels[i]].terms.push_back(pieces[i]);
  }
  return levels;
}

/// Where a run starts from.
struct Position {
  Chain chain;
  GaugeField<double> u;
};

Position starting_position(const Communicator& comm, const RunFile& run, Arguments arguments, RunFolder& folder) {
  const auto lattice_for = [&](const Coordinates& extents) {
    return Lattice(comm, {.extents = extents, .ranks = arguments.ranks, .transport = arguments.transport});
  };
  std::optional<RunFolder::Checkpoint> stored = folder.read_checkpoint([&](const Coordinates& extents) {
    if (run.extents.value_or(extents) == extents) return lattice_for(extents);
    fail("{}: its chain has the extents {}, not {}", run.output.string(), detail::to_text(extents),
         detail::to_text(*run.extents));
  });
  const std::uint64_t drawn = detail::from_first_rank(comm, fresh_seed());
  Chain chain = detail::naming(CheckpointFiles(run.output).last, [&] {
    return chain_for(run, stored ? std::optional(stored->chain) : std::nullopt, drawn);
  });
  if (chain.trajectory > 0) return {chain, std::move(*stored->links)};

  if (run.start.empty()) {
    GaugeField<double> u(lattice_for(*run.extents));
    if (run.hot) draw_links(u, {.width = 2, .seed = chain.seed});
    return {chain, std::move(u)};
  }
  arguments.gauge = run.start;
  arguments.read.extents = run.extents;
  GaugeField<double> u = load_gauge(comm, arguments, LinkUse::compute).u;
  if (chain.version > 1) chain.key = seed_for_start(chain.seed, u);
  return {chain, std::move(u)};
}

class Run {
 public:
  Run(Communicator comm, const RunFile& file, RunFolder& folder, Position start)
      : comm_(std::move(comm)),
        file_(file),
        folder_(folder),
        chain_(std::move(start.chain)),
        u_(std::move(start.u)),
        hmc_(u_, build_levels(file_, u_), {.length = file_.length, .seed = chain_.key}) {
    // A checkpoint of version 1 stays until there is a trajectory, since it says which numbers the chain gets.
    if (chain_.trajectory == 0 && chain_.version > 1) folder_.write_checkpoint(chain_, u_);
    folder_.open_history(columns(), chain_, u_);
  }

  Report finish(Progress& progress) {
    const int first = chain_.trajectory;
    const double begun = MPI_Wtime();
    double plotted = begun - seconds_between_plots;
    while (chain_.trajectory < file_.trajectories && !any_rank(comm_, stop_signal != 0)) {
      const Row row = advance();
      folder_.keep_trajectory(chain_, row, u_, chain_.trajectory % file_.save_every == 0);
      if (any_rank(comm_, MPI_Wtime() - plotted >= seconds_between_plots)) {
        folder_.write_plot();
        plotted = MPI_Wtime();
      }
      const auto left =
          std::lround((MPI_Wtime() - begun) / (chain_.trajectory - first) * (file_.trajectories - chain_.trajectory));
      progress.show(fmt::format("trajectory {} of {}, plaquette {:.6f}, delta H {:+.3f}, {}:{:02}:{:02} left",
                                chain_.trajectory, file_.trajectories, row.at("plaquette"), row.at("delta_h"),
                                left / 3600, left / 60 % 60, left % 60));
    }
    if (chain_.trajectory > 0) folder_.write_plot();
    if (chain_.trajectory < file_.trajectories) {
      fail("stopped by {} after trajectory {}; the same command continues",
           any_rank(comm_, stop_signal == SIGTERM) ? "SIGTERM" : "SIGUSR1", chain_.trajectory);
    }
    if (!folder_.history()) return {};
    return summarise(*folder_.history(), chain_, std::max(file_.thermalisation, chain_.last_unchecked),
                     hmc_.term_names());
  }

 private:
  [[nodiscard]] Columns columns() const {
    Columns names{"trajectory", "plaquette", "delta_h", "accepted", "iterations"};
    for (const std::string& name : hmc_.term_names()) names.push_back("force_" + name);
    if (file_.reversibility_every > 0) names.insert(names.end(), {"reversed_links", "reversed_delta_h"});
    names.emplace_back("seconds");
    return names;
  }

  Row advance() {
    const int number = chain_.trajectory + 1;
    const bool thermalising = number <= file_.thermalisation;
    Row row{{"trajectory", number}, {"iterations", 0}};
    TrajectoryReport report;
    try {
      if (file_.reversibility_every > 0 && number % file_.reversibility_every == 0) {
        const Irreversibility left = hmc_.check_reversibility(number);
        row.insert({{"reversed_links", left.links}, {"reversed_delta_h", left.delta_h}});
      }
      report = hmc_.trajectory(number, thermalising ? Metropolis::no : Metropolis::yes);
    } catch (const Error& error) {
      fail("{}; {}", error.what(), save_failure(number));
    }
    chain_.trajectory = number;
    if (thermalising) chain_.last_unchecked = number;
    row.insert({{"plaquette", plaquette(u_)},
                {"delta_h", report.delta_h},
                {"accepted", report.accepted ? 1 : 0},
                {"seconds", report.seconds}});
    chain_.seconds[Chain::shared_force] += report.shared_force_seconds;
    chain_.seconds[Chain::rest] += report.seconds - report.shared_force_seconds;
    for (const TermReport& term : report.terms) {
      row["iterations"] += static_cast<double>(term.iterations);
      row["force_" + term.name] = term.force_norm;
      chain_.seconds[term.name] += term.seconds;
      chain_.seconds[Chain::rest] -= term.seconds;
    }
    return row;
  }

  /// Says what came of it.
  std::string save_failure(int number) {
    try {
      if (hmc_.failed_links() == nullptr) return "the checkpoint is saved";
      return "the links of that moment are in " + folder_.write_links("failed", number, *hmc_.failed_links()).string();
    } catch (const Error& error) {
      return error.what();
    }
  }

  Communicator comm_;
  const RunFile& file_;
  RunFolder& folder_;
  Chain chain_;
  GaugeField<double> u_;
  Hmc hmc_;
};

}  // namespace

Report run_hmc(const Communicator& comm, const Arguments& arguments) {
  RunFile file;
  agree(comm, [&] { file = read_run_file(arguments.run_file); });
  for (const int signal : {SIGTERM, SIGUSR1}) std::signal(signal, [](int number) { stop_signal = number; });
  Progress progress(comm, arguments.verbose);
  RunFolder folder(comm, file.output);
  return Run(comm, file, folder, starting_position(comm, file, arguments, folder)).finish(progress);
}

}  // namespace trefoil::cli
