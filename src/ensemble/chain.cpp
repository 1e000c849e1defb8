// Runs a chain, and hands each trajectory to its folder.
#include "trefoil/ensemble/chain.hpp"

#include <mpi.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "ensemble/checkpoint.hpp"
#include "ensemble/run_file.hpp"
#include "ensemble/run_folder.hpp"
#include "io/input_file.hpp"
#include "lattice/rank_grid.hpp"
#include "trefoil/field/random.hpp"
#include "trefoil/gauge/diagnosis.hpp"
#include "trefoil/gauge/observables.hpp"
#include "trefoil/gauge/update.hpp"
#include "trefoil/hmc/hmc.hpp"
#include "trefoil/hmc/terms.hpp"
#include "trefoil/io/gauge_file.hpp"
#include "trefoil/multigrid/multigrid.hpp"

namespace trefoil::detail {
namespace {

/// A plot takes time in proportion to the whole history, so it is not drawn after every trajectory.
constexpr double seconds_between_plots = 60;

/// Terms with the same smearing share it.
std::vector<IntegratorLevel> build_levels(const RunSettings& run, const GaugeField<double>& u) {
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
  ChainState chain;
  GaugeField<double> u;
};

Lattice lattice_for(const Communicator& comm, const Coordinates& extents, const ChainOptions& options) {
  return {comm, {.extents = extents, .ranks = options.ranks, .transport = options.transport}};
}

GaugeField<double> read_start_file(const Communicator& comm, const RunSettings& run, const ChainOptions& options) {
  if (options.read_start) {
    GaugeField<double> u = options.read_start(run.start, run.extents);
    if (const Coordinates& found = u.lattice().extents(); run.extents.value_or(found) != found) {
      fail("{}: read_start gave the extents {}, not {}", run.start.string(), to_text(found), to_text(*run.extents));
    }
    return u;
  }
  const Coordinates extents = inspect_gauge_file(comm, run.start, {.extents = run.extents}).extents;
  GaugeField<double> u = read_gauge<double>(lattice_for(comm, extents, options), run.start);
  naming(run.start, [&] { check_links(u); });
  if (remove_boundary_signs(u) != periodic && options.note) {
    const char* text = ": removed the boundary sign that is folded into its links";
    on_first_rank(comm, [&] { options.note(run.start.string() + text); });
  }
  return u;
}

Position starting_position(const Communicator& comm, const RunSettings& run, const ChainOptions& options,
                           RunFolder& folder) {
  std::optional<RunFolder::Stored> stored = folder.read_checkpoint([&](const Coordinates& extents) {
    if (run.extents.value_or(extents) == extents) return lattice_for(comm, extents, options);
    fail("{}: its chain has the extents {}, not {}", run.output.string(), to_text(extents), to_text(*run.extents));
  });
  const std::uint64_t drawn = from_first_rank(comm, fresh_seed());
  ChainState chain = naming(CheckpointFiles(run.output).last, [&] {
    return chain_for(run, stored ? std::optional(stored->chain) : std::nullopt, drawn);
  });
  if (chain.trajectory > 0) return {chain, std::move(*stored->links)};

  if (run.start.empty()) {
    GaugeField<double> u(lattice_for(comm, *run.extents, options));
    if (run.hot) draw_links(u, {.width = 2, .seed = chain.seed});
    return {chain, std::move(u)};
  }
  GaugeField<double> u = read_start_file(comm, run, options);
  if (chain.version > 1) chain.key = seed_for_start(chain.seed, u);
  return {chain, std::move(u)};
}

class Run {
 public:
  Run(Communicator comm, const RunSettings& file, RunFolder& folder, Position start)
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

  ChainReport finish(const ChainOptions& options) {
    double plotted = MPI_Wtime() - seconds_between_plots;
    while (chain_.trajectory < file_.trajectories && !any_rank(comm_, options.stop && options.stop())) {
      const HistoryRow row = advance();
      folder_.keep_trajectory(chain_, row, u_, chain_.trajectory % file_.save_every == 0);
      if (options.plot && any_rank(comm_, MPI_Wtime() - plotted >= seconds_between_plots)) {
        folder_.write_plot(options.plot);
        plotted = MPI_Wtime();
      }
      if (options.progress) options.progress(row, u_);
    }
    if (options.plot && chain_.trajectory > 0) folder_.write_plot(options.plot);
    return {chain_, folder_.history(), std::max(file_.thermalisation, chain_.last_unchecked), hmc_.term_names()};
  }

 private:
  [[nodiscard]] Columns columns() const {
    Columns names{"trajectory", "plaquette", "delta_h", "accepted", "iterations"};
    for (const std::string& name : hmc_.term_names()) names.push_back("force_" + name);
    if (file_.reversibility_every > 0) names.insert(names.end(), {"reversed_links", "reversed_delta_h"});
    names.emplace_back("seconds");
    return names;
  }

  HistoryRow advance() {
    const int number = chain_.trajectory + 1;
    const bool thermalising = number <= file_.thermalisation;
    HistoryRow row{{"trajectory", number}, {"iterations", 0}};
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
      if (hmc_.failed_links() == nullptr) return "the checkpoint is saved";
      return "the links of that moment are in " + folder_.write_links("failed", number, *hmc_.failed_links()).string();
    } catch (const Error& error) {
      return error.what();
    }
  }

  Communicator comm_;
  const RunSettings& file_;
  RunFolder& folder_;
  ChainState chain_;
  GaugeField<double> u_;
  Hmc hmc_;
};

}  // namespace
}  // namespace trefoil::detail

namespace trefoil {

ChainReport run_chain(const Communicator& comm, const RunFile& run, const ChainOptions& options) {
  using namespace detail;
  const RunSettings& settings = run.state();
  RunFolder folder(
      comm, settings.output, options.note ? options.note : [](const std::string&) {});
  return Run(comm, settings, folder, starting_position(comm, settings, options, folder)).finish(options);
}

}  // namespace trefoil
