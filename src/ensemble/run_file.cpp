#include "trefoil/ensemble/run_file.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "ensemble/checkpoint.hpp"
#include "ensemble/run_file.hpp"
#include "ensemble/table.hpp"
#include "exec/device.hpp"
#include "field/checks.hpp"
#include "gauge/stout.hpp"
#include "io/input_file.hpp"
#include "io/text.hpp"
#include "lattice/rank_grid.hpp"

namespace trefoil::detail {
namespace {

Coordinates four_counts(const TomlEntry& entry) {
  const std::vector<TomlEntry> list = entry.list(4);
  Coordinates counts{};
  for (int mu = 0; mu < 4; ++mu) counts[mu] = list[mu].count(1, max_extent);
  return counts;
}

std::filesystem::path path_of(const TomlEntry& entry, const std::filesystem::path& folder) {
  if (entry.text().starts_with("~/")) entry.refuse("starts with ~, which only a shell expands; give the whole path");
  return folder / entry.text();
}

double tolerance_of(const TomlEntry& entry) {
  const double tolerance = entry.number(0, 1);
  if (tolerance < 1e-16) entry.refuse("is below the rounding errors; it is a relative residual, and not its square");
  return tolerance;
}

void read_lattice(RunSettings& run, const TomlEntry& entry, const std::filesystem::path& folder) {
  const TomlTable table(entry, {"extents", "start"});
  const std::optional<TomlEntry> start = table.find("start");
  const std::string name = start ? lower_case(start->text()) : "cold";
  run.hot = name == "hot";
  if (start && !run.hot && name != "cold") {
    run.start = path_of(*start, folder);
    if (!exists(run.start) && !CheckpointFiles(run.output).any()) {
      start->refuse(fmt::format(R"(must be "hot", "cold" or a gauge file, and there is no {})", run.start.string()));
    }
  }
  if (!run.start.empty() && !table.find("extents")) return;
  run.extents = four_counts(table.at("extents"));
  for (const int extent : *run.extents) {
    if (extent % 2 != 0) table.at("extents").refuse("must be even");
  }
}

void read_run(RunSettings& run, const TomlEntry& entry, const std::filesystem::path& folder) {
  const TomlTable table(
      entry, {"trajectories", "length", "seed", "thermalisation", "output", "save_every", "reversibility_every"});
  run.trajectories = table.at("trajectories").count(0);
  run.output = path_of(table.at("output"), folder);
  if (const auto e = table.find("length")) run.length = e->number(0);
  if (const auto e = table.find("seed")) run.seed = e->whole(0, std::numeric_limits<std::int64_t>::max());
  if (const auto e = table.find("thermalisation")) run.thermalisation = e->count(0);
  if (const auto e = table.find("save_every")) run.save_every = e->count(1);
  if (const auto e = table.find("reversibility_every")) run.reversibility_every = e->count(0);
}

IntegratorLevel read_level(const TomlEntry& entry) {
  const TomlTable table(entry, {"integrator", "steps"});
  IntegratorLevel level{.steps = table.at("steps").count(1, 100000)};
  if (const auto e = table.find("integrator")) {
    level.integrator = e->choice<Integrator>({{"leapfrog", Integrator::leapfrog},
                                              {"omelyan", Integrator::omelyan},
                                              {"omelyan4", Integrator::omelyan4},
                                              {"force_gradient", Integrator::force_gradient}});
  }
  return level;
}

void read_quarks(ActionEntry& action, const TomlTable& table) {
  DiracParameters& quarks = action.quarks;
  quarks.kappa = table.at("kappa").number(0);
  if (Device::is_host()) quarks.inverse = CloverInverse::stored;  // a CPU is short of flops, not of bandwidth
  if (const auto e = table.find("csw")) quarks.csw = e->number();
  if (const auto e = table.find("mu")) quarks.mu = e->number();
  if (const auto e = table.find("theta")) {
    for (int mu = 0; mu < 4; ++mu) quarks.theta[mu] = e->list(4)[mu].number();
  }
  if (const auto e = table.find("even_odd")) {
    quarks.even_odd = e->choice<EvenOdd>(
        {{"asymmetric", EvenOdd::asymmetric}, {"symmetric", EvenOdd::symmetric}, {"none", EvenOdd::none}});
  }
  if (const auto e = table.find("parity"))
    quarks.parity = e->choice<Parity>({{"even", Parity::even}, {"odd", Parity::odd}});
  if (const auto e = table.find("stout")) {
    const TomlTable stout(*e, {"rho", "steps"});
    action.stout = {stout.at("rho").number(-1, 1), stout.at("steps").count(0, max_stout_steps)};
    if (action.stout.rho == 0 || action.stout.steps == 0) action.stout = {.steps = 0};
  }
  if (const auto e = table.find("hasenbusch_mu")) {
    if (table.find("hasenbusch_kappa")) e->refuse("and hasenbusch_kappa cannot both be given");
    for (const TomlEntry& mu : e->list()) action.heavier.emplace_back(quarks).mu = mu.number();
    const auto lighter = [](const auto& a, const auto& b) { return std::abs(a.mu) < std::abs(b.mu); };
    if (!std::is_sorted(action.heavier.begin(), action.heavier.end(), lighter)) e->refuse("must rise: lightest first");
  }
  if (const auto e = table.find("hasenbusch_kappa")) {
    for (const TomlEntry& kappa : e->list()) action.heavier.emplace_back(quarks).kappa = kappa.number(0);
    const auto lighter = [](const auto& a, const auto& b) { return a.kappa > b.kappa; };
    if (!std::is_sorted(action.heavier.begin(), action.heavier.end(), lighter)) e->refuse("must fall: lightest first");
  }
}

MultigridOptions read_multigrid(const TomlEntry& entry, const std::optional<Coordinates>& extents) {
  const TomlTable table(entry, {"blocks", "vectors"});
  MultigridOptions options;
  if (const auto e = table.find("blocks")) {
    const bool several = e->list().empty() || e->list()[0].is_list();
    for (const TomlEntry& block : several ? e->list() : std::vector{*e}) options.blocks.push_back(four_counts(block));
    if (extents) {
      Coordinates left = *extents;
      for (const Coordinates& block : options.blocks) {
        for (int mu = 0; mu < 4; ++mu) {
          if (left[mu] % block[mu] != 0)
            e->refuse(fmt::format("has {}, which does not divide {}", block[mu], left[mu]));
          left[mu] /= block[mu];
        }
      }
    }
  }
  if (const auto e = table.find("vectors")) {
    for (const TomlEntry& count : e->list()) options.vectors.push_back(count.count(1, max_colours));
  }
  return options;
}

void read_solver(ActionEntry& action, const TomlTable& table, const RunSettings& run) {
  FermionOptions& options = action.options;
  if (const auto e = table.find("force_tolerance")) options.force_tolerance = tolerance_of(*e);
  if (const auto e = table.find("action_tolerance")) options.action_tolerance = tolerance_of(*e);
  if (const auto e = table.find("max_iterations")) options.solver.max_iterations = e->count(1);
  if (const auto e = table.find("history")) options.history = e->count(0, 32);
  if (const auto e = table.find("solver")) {
    options.solver.method = e->choice<Method>(
        {{"cg", Method::cg}, {"bicgstab", Method::bicgstab}, {"gcr", Method::gcr}, {"multigrid", Method::gcr}});
    if (lower_case(e->text()) == "multigrid") action.multigrid.emplace();
    if (action.kind == ActionKind::one_flavour && options.solver.method != Method::cg) {
      e->refuse("must be \"cg\" for one flavour, which needs a multi-shift solver");
    }
  }
  if (const auto e = table.find("multigrid")) {
    if (!action.multigrid) e->refuse("needs solver = \"multigrid\"");
    action.multigrid = read_multigrid(*e, run.extents);
  }
  if (const auto e = table.find("range")) {
    const double low = e->list(2)[0].number(0);
    action.range = {low, e->list(2)[1].number(low, 1e12 * low)};
  }
}

Names action_keys(std::initializer_list<ActionKind> kinds) {
  Names keys{"kind", "level"};
  const auto add = [&](const Names& more) {
    for (const std::string& key : more) {
      if (std::find(keys.begin(), keys.end(), key) == keys.end()) keys.push_back(key);
    }
  };
  for (const ActionKind kind : kinds) {
    if (kind == ActionKind::gauge) {
      add({"beta", "c1"});
      continue;
    }
    add({"kappa", "csw", "mu", "theta", "even_odd", "parity", "stout", "solver", "force_tolerance", "action_tolerance",
         "max_iterations"});
    add(kind == ActionKind::one_flavour ? Names{"range"}
                                        : Names{"hasenbusch_mu", "hasenbusch_kappa", "history", "multigrid"});
  }
  return keys;
}

ActionEntry read_action(const TomlEntry& entry, const RunSettings& run) {
  const auto levels = static_cast<int>(run.levels.size());
  using enum ActionKind;
  const TomlTable any(entry, action_keys({gauge, two_flavours, one_flavour}));
  ActionEntry action{any.at("kind").choice<ActionKind>(
      {{"gauge", gauge}, {"two_flavours", two_flavours}, {"one_flavour", one_flavour}})};
  const TomlTable table(entry, action_keys({action.kind}));
  if (action.kind == gauge) {
    action.beta = table.at("beta").number();
    if (action.beta < 0) table.at("beta").refuse("must not be negative");
    if (const auto e = table.find("c1")) action.c1 = e->number();
  } else {
    read_quarks(action, table);
    read_solver(action, table, run);
  }
  const std::size_t pieces = action.heavier.size() + 1;
  action.levels.resize(pieces);
  if (const auto e = table.find("level")) {
    const std::vector<TomlEntry> given = e->list(e->list().size() == 1 ? 1 : pieces);
    for (std::size_t i = 0; i < pieces; ++i) action.levels[i] = given[i % given.size()].count(0, levels - 1);
  }
  return action;
}

toml::table parse_toml(const std::filesystem::path& path) {
  InputFile file(path);
  constexpr std::size_t max_bytes = 1 << 16;
  if (file.size() > max_bytes) fail("a run file has at most {} bytes", max_bytes);
  const std::string text = file.head(max_bytes);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) fail("the file is UTF-16; save it as UTF-8");
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    fail("line {}: {}", error.source().begin.line, error.description());
  }
}

RunSettings read_run_file(const std::filesystem::path& path) {
  return naming(path, [&] {
    const toml::table root = parse_toml(path);
    const TomlTable file({"the run file", root}, {"lattice", "run", "level", "action"});
    RunSettings run;
    read_run(run, file.at("run"), path.parent_path());
    read_lattice(run, file.at("lattice"), path.parent_path());
    for (const TomlEntry& level : file.at("level").list()) run.levels.push_back(read_level(level));
    if (run.levels.empty()) file.at("level").refuse("is empty");
    for (const TomlEntry& action : file.at("action").list()) {
      run.actions.push_back(read_action(action, run));
    }
    if (run.actions.empty()) file.at("action").refuse("is empty");
    return run;
  });
}

}  // namespace
}  // namespace trefoil::detail

namespace trefoil {

RunFile::RunFile(const Communicator& comm, const std::filesystem::path& path) {
  detail::agree(comm, [&] { state_ = std::make_shared<detail::RunSettings>(detail::read_run_file(path)); });
}

const std::filesystem::path& RunFile::output() const { return state_->output; }
int RunFile::trajectories() const { return state_->trajectories; }

}  // namespace trefoil
