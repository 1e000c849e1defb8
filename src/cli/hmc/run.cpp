// Runs a chain in its folder. At every moment the checkpoint is whole, and the history and the configurations up to
// its trajectory are on the disk.
#include <csignal>

#include "cli/commands.hpp"
#include "cli/hmc/summary.hpp"
#include "core/collective.hpp"
#include "io/input_file.hpp"
#include "trefoil/trefoil.hpp"

namespace trefoil::cli {
namespace {

using detail::agree;
using detail::fail;
using detail::on_first_rank;

/// A job that is killed before it reaches its next configuration must still get somewhere.
constexpr double checkpoint_seconds = 120;

volatile std::sig_atomic_t terminated = 0;

bool any_rank(const Communicator& comm, bool condition) {
  int any = condition ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_MAX, comm.handle());
  return any != 0;
}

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

class Run {
 public:
  Run(const Communicator& comm, RunFile file, const Arguments& arguments)
      : comm_(comm),
        file_(std::move(file)),
        chain_(claim_folder()),
        u_(starting_links(arguments)),
        hmc_(u_, build_levels(file_, u_), file_.options) {
    if (chain_.trajectory == 0) write_checkpoint();
    open_history();
  }

  Report finish(Progress& progress) {
    const int first = chain_.trajectory;
    const double begun = MPI_Wtime();
    while (chain_.trajectory < file_.trajectories && !any_rank(comm_, terminated != 0)) {
      const History::Row row = advance();
      on_first_rank(comm_, [&] { history_->add(row); });
      if (chain_.trajectory % file_.save_every == 0) {
        write_links("cfg", chain_.trajectory, u_);
        save();
      }
      if (any_rank(comm_, MPI_Wtime() - saved_at_ > checkpoint_seconds)) save();
      const auto left =
          std::lround((MPI_Wtime() - begun) / (chain_.trajectory - first) * (file_.trajectories - chain_.trajectory));
      progress.show(fmt::format("trajectory {} of {}, plaquette {:.6f}, delta H {:+.3f}, {}:{:02}:{:02} left",
                                chain_.trajectory, file_.trajectories, row.at("plaquette"), row.at("delta_h"),
                                left / 3600, left / 60 % 60, left % 60));
    }
    save();
    if (chain_.trajectory < file_.trajectories) {
      fail("stopped by SIGTERM after trajectory {}; the same command continues", chain_.trajectory);
    }
    if (!history_) return {};
    return summarise(*history_, chain_, std::max(file_.thermalisation, chain_.last_unchecked), hmc_.term_names());
  }

 private:
  /// Returns the chain that it holds.
  Chain claim_folder() {
    bool found = false;
    on_first_rank(comm_, [&] {
      create_directories(file_.output);
      if (!lock_.emplace(file_.output / ".lock", "a").lock())
        fail("{}: another run is alive in it", file_.output.string());
      found = exists(file_.checkpoint());
      for (const auto& entry : std::filesystem::directory_iterator(file_.output)) {
        const std::string name = entry.path().filename();
        if (found || !(name == "history.csv" || (name.starts_with("cfg_") && name.ends_with(".lime")))) continue;
        fail(
            "{} holds {} but no checkpoint; choose another output folder, and give the last configuration as the start",
            file_.output.string(), name);
      }
    });
    Chain chain;
    if (!any_rank(comm_, found)) return chain;
    const std::string note = inspect_gauge_file(comm_, file_.checkpoint()).note;
    agree(comm_, [&] { chain = detail::naming(file_.checkpoint(), [&] { return continued_chain(file_, note); }); });
    return chain;
  }

  GaugeField<double> starting_links(Arguments arguments) {
    const bool continued = chain_.trajectory > 0;
    if (!continued && file_.start.empty()) {
      GaugeField<double> u(
          Lattice(comm_, {.extents = *file_.extents, .ranks = arguments.ranks, .transport = arguments.transport}));
      if (file_.hot) draw_links(u, {.width = 2, .seed = file_.options.seed});
      return u;
    }
    if (continued)
      arguments = {.ranks = arguments.ranks, .transport = arguments.transport};  // repairs are for the start
    arguments.gauge = continued ? file_.checkpoint() : file_.start;
    arguments.read.extents = file_.extents;
    LoadedGauge gauge = load_gauge(comm_, arguments);
    if (continued && gauge.file.checksum != Checksum::good) fail("{}: its links have no checksum", arguments.gauge);
    return std::move(gauge.u);
  }

  void open_history() {
    std::vector<std::string> columns{"trajectory", "plaquette", "delta_h", "accepted", "iterations"};
    for (const std::string& name : hmc_.term_names()) columns.push_back("force_" + name);
    if (file_.reversibility_every > 0) columns.insert(columns.end(), {"reversed_links", "reversed_delta_h"});
    columns.emplace_back("seconds");
    on_first_rank(comm_, [&] {
      const int rows = static_cast<int>(
          history_.emplace(file_.output / "history.csv", columns, chain_.trajectory).column("trajectory").size());
      if (rows == chain_.trajectory) return;
      warn(comm_, fmt::format("history.csv has only {} of the {} trajectories so far", rows, chain_.trajectory));
    });
  }

  History::Row advance() {
    const int number = chain_.trajectory + 1;
    const bool thermalising = number <= file_.thermalisation;
    History::Row row{{"trajectory", number}, {"iterations", 0}};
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
      save();
      if (hmc_.failed_links() == nullptr) return "the checkpoint is saved";
      return "the links of that moment are in " + write_links("failed", number, *hmc_.failed_links());
    } catch (const Error& error) {
      return error.what();
    }
  }

  std::string write_links(const char* prefix, int number, const GaugeField<double>& links) {
    const std::filesystem::path path = file_.output / fmt::format("{}_{:06}.lime", prefix, number);
    write_gauge(path, links, {.note = fmt::format("trajectory = {}\nplaquette = {:.12f}", number, plaquette(links))});
    return path;
  }

  void write_checkpoint() { write_gauge(file_.checkpoint(), u_, {.note = checkpoint_note(file_, chain_)}); }

  void save() {
    if (std::exchange(saved_, chain_.trajectory) == chain_.trajectory) return;
    on_first_rank(comm_, [&] {
      history_->sync();
      replace_file(file_.output / "history.svg", plot(*history_));
    });
    write_checkpoint();
    saved_at_ = MPI_Wtime();
  }

  Communicator comm_;
  RunFile file_;
  std::optional<OutputFile> lock_;
  Chain chain_;
  GaugeField<double> u_;
  Hmc hmc_;
  std::optional<History> history_;
  int saved_ = chain_.trajectory;
  double saved_at_ = MPI_Wtime();
};

}  // namespace

Report run_hmc(const Communicator& comm, const Arguments& arguments) {
  RunFile file;
  agree(comm, [&] { file = read_run_file(arguments.run_file); });
  std::signal(SIGTERM, [](int) { terminated = 1; });
  Progress progress(comm, arguments.verbose);
  return Run(comm, std::move(file), arguments).finish(progress);
}

}  // namespace trefoil::cli
