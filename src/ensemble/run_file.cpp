#include "trefoil/ensemble/run_file.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <limits>
#include <string>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "ensemble/action_table.hpp"
#include "ensemble/checkpoint.hpp"
#include "ensemble/measure_table.hpp"
#include "ensemble/run_file.hpp"
#include "ensemble/table.hpp"
#include "io/input_file.hpp"
#include "io/text.hpp"
#include "lattice/boundary.hpp"

namespace trefoil::detail {
namespace {

/// A checkpoint stores them all.
constexpr std::size_t max_actions = 64;

std::filesystem::path path_of(const TomlEntry& entry, const std::filesystem::path& folder) {
  if (entry.text().starts_with("~/")) entry.refuse("starts with ~, which only a shell expands; give the whole path");
  return folder / entry.text();
}

void read_boundary(TimeBoundary& boundary, const TomlTable& table) {
  if (const auto e = table.find("boundary")) boundary.kind = e->choice(boundary_names());
  if (const auto e = table.find("sf_angles")) {
    if (boundary.kind != BoundaryKind::sf && boundary.kind != BoundaryKind::open_sf)
      e->refuse(R"(needs boundary = "sf" or "open_sf")");
    for (int k = 0; k < 4; ++k) boundary.sf_angles[k] = e->list(4)[k].number();
    try {
      boundary = checked_boundary(boundary, {max_extent, max_extent, max_extent, max_extent});
    } catch (const Error& error) {
      e->refuse(fmt::format("is wrong: {}", error.what()));
    }
  }
}

void read_lattice(RunSettings& run, const TomlEntry& entry, const std::filesystem::path& folder) {
  const TomlTable table(entry, {"extents", "start", "boundary", "sf_angles"});
  read_boundary(run.boundary, table);
  const std::optional<TomlEntry> start = table.find("start");
  run.start_text = start ? start->text() : "cold";
  const std::string name = lower_case(run.start_text);
  run.hot = name == "hot";
  if (start && !run.hot && name != "cold") {
    run.start = path_of(*start, folder);
    if (!exists(run.start) && !CheckpointFiles(run.output).any()) {
      start->refuse(fmt::format(R"(must be "hot", "cold" or a gauge file, and there is no {})", run.start.string()));
    }
  }
  if (!run.start.empty() && !table.find("extents")) return;
  run.extents = table.at("extents").four_counts();
  for (const int extent : *run.extents) {
    if (extent % 2 != 0) table.at("extents").refuse("must be even");
  }
  if (run.boundary.kind != BoundaryKind::periodic && (*run.extents)[3] < 4)
    table.at("boundary").refuse("needs at least 4 time slices");
}

void read_run(RunSettings& run, const TomlEntry& entry, const std::filesystem::path& folder) {
  const TomlTable table(
      entry, {"trajectories", "length", "seed", "thermalisation", "output", "save_every", "reversibility_every"});
  run.trajectories = table.at("trajectories").count(0);
  run.output_text = table.at("output").text();
  run.output = path_of(table.at("output"), folder);
  if (const auto e = table.find("length")) run.length = e->number(0);
  if (const auto e = table.find("seed")) run.seed = e->whole(0, std::numeric_limits<std::int64_t>::max());
  if (const auto e = table.find("thermalisation")) run.thermalisation = e->count(0);
  if (const auto e = table.find("save_every")) run.save_every = e->count(1);
  if (const auto e = table.find("reversibility_every")) run.reversibility_every = e->count(0);
}

LevelChoice read_level(const TomlEntry& entry, RunFileUse use) {
  const TomlTable table(entry, {"integrator", "steps"});
  LevelChoice level;
  if (use == RunFileUse::chain || table.find("steps"))
    level = {Integrator::omelyan, table.at("steps").count(1, 100000)};
  if (const auto e = table.find("integrator")) level.integrator = e->choice(integrator_names());
  return level;
}

void read_algorithm(Algorithm& algorithm, const TomlTable& file, ActionContext context, RunFileUse use) {
  if (const auto levels = file.find("level")) {
    for (const TomlEntry& level : levels->list()) algorithm.levels.push_back(read_level(level, use));
    if (algorithm.levels.empty()) levels->refuse("is empty");
    if (use == RunFileUse::tuning && algorithm.levels.size() > max_tuned_levels) {
      levels->refuse(fmt::format("is given {} times, and at most {} levels can be tuned", algorithm.levels.size(),
                                 max_tuned_levels));
    }
  }
  context.levels = static_cast<int>(algorithm.levels.size());
  for (const TomlEntry& action : file.at("action").list()) {
    std::ranges::copy(read_action(action, context), std::back_inserter(algorithm.actions));
  }
  if (algorithm.actions.size() > max_actions)
    file.at("action").refuse(fmt::format("makes more than {} actions", max_actions));
  if (algorithm.actions.empty()) file.at("action").refuse("is empty");
}

std::string text_of_run_file(const std::filesystem::path& path) {
  InputFile file(path);
  constexpr std::size_t max_bytes = 1 << 16;
  if (file.size() > max_bytes) fail("a run file has at most {} bytes", max_bytes);
  std::string text = file.head(max_bytes);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) fail("the file is UTF-16; save it as UTF-8");
  return text;
}

toml::table parse_toml(const std::string& text) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    fail("line {}: {}", error.source().begin.line, error.description());
  }
}

RunSettings read_run_file(const std::filesystem::path& path, RunFileUse use) {
  return naming(path, [&] {
    const toml::table root = parse_toml(text_of_run_file(path));
    const TomlTable file({"the run file", root}, {"lattice", "run", "level", "action", "measure"});
    RunSettings run;
    run.folder = path.parent_path();
    read_run(run, file.at("run"), run.folder);
    read_lattice(run, file.at("lattice"), run.folder);
    read_algorithm(run, file, {run.extents, run.boundary.kind}, use);
    read_measures(run, file.find("measure"));
    run.measures_text = file.text_without({"lattice", "run", "level", "action"});
    return run;
  });
}

}  // namespace

const Choices<ActionKind>& action_kinds() {
  static const Choices<ActionKind> names{{"gauge", ActionKind::gauge},
                                         {"two_flavours", ActionKind::two_flavours},
                                         {"one_flavour", ActionKind::one_flavour},
                                         {"doublet", ActionKind::doublet},
                                         {"quarks", ActionKind::quarks}};
  return names;
}

const Choices<SolverChoice>& solver_choices() {
  static const Choices<SolverChoice> names{{"automatic", SolverChoice::automatic},
                                           {"cg", SolverChoice::cg},
                                           {"bicgstab", SolverChoice::bicgstab},
                                           {"gcr", SolverChoice::gcr},
                                           {"multigrid", SolverChoice::multigrid}};
  return names;
}

const Choices<SplitBy>& split_keys() {
  static const Choices<SplitBy> names{
      {"hasenbusch_schur_mu", SplitBy::schur_mu}, {"hasenbusch_mu", SplitBy::mu}, {"hasenbusch_kappa", SplitBy::kappa}};
  return names;
}

const Choices<Integrator>& integrator_names() {
  static const Choices<Integrator> names{{"leapfrog", Integrator::leapfrog},
                                         {"omelyan", Integrator::omelyan},
                                         {"omelyan4", Integrator::omelyan4},
                                         {"force_gradient", Integrator::force_gradient}};
  return names;
}

const Choices<EvenOdd>& even_odd_names() {
  static const Choices<EvenOdd> names{
      {"asymmetric", EvenOdd::asymmetric}, {"symmetric", EvenOdd::symmetric}, {"none", EvenOdd::none}};
  return names;
}

const Choices<Parity>& parity_names() {
  static const Choices<Parity> names{{"even", Parity::even}, {"odd", Parity::odd}};
  return names;
}

const Choices<BoundaryKind>& boundary_names() {
  static const Choices<BoundaryKind> names = [] {
    Choices<BoundaryKind> all;
    for (const BoundaryKind kind : boundary_kinds) all[boundary_name(kind)] = kind;
    return all;
  }();
  return names;
}

const Choices<CloverKind>& clover_names() {
  static const Choices<CloverKind> names{{"standard", CloverKind::standard}, {"exponential", CloverKind::exponential}};
  return names;
}

const Choices<Regularisation::Kind>& regularisation_names() {
  static const Choices<Regularisation::Kind> names{{"first", Regularisation::Kind::first},
                                                   {"second", Regularisation::Kind::second}};
  return names;
}

const Choices<double LoopWeights::*>& loop_names() {
  static const Choices<double LoopWeights::*> names{{"space_plaquette", &LoopWeights::space_plaquette},
                                                    {"time_plaquette", &LoopWeights::time_plaquette},
                                                    {"space_rectangle", &LoopWeights::space_rectangle},
                                                    {"wide_rectangle", &LoopWeights::wide_rectangle},
                                                    {"tall_rectangle", &LoopWeights::tall_rectangle}};
  return names;
}

Algorithm parse_algorithm(const std::string& text) {
  const toml::table root = parse_toml(text);
  Algorithm algorithm;
  read_algorithm(algorithm, TomlTable({"the algorithm", root}, {"level", "action"}), {}, RunFileUse::chain);
  return algorithm;
}

void parse_measures(RunSettings& run, const std::string& text) {
  const toml::table root = parse_toml(text);
  read_measures(run, TomlTable({"the measurements", root}, {"measure"}).find("measure"));
}

}  // namespace trefoil::detail

namespace trefoil {

RunFile::RunFile(const Communicator& comm, const std::filesystem::path& path, RunFileUse use) {
  detail::agree(comm, [&] { state_ = std::make_shared<detail::RunSettings>(detail::read_run_file(path, use)); });
}

const std::filesystem::path& RunFile::output() const { return state_->output; }
int RunFile::trajectories() const { return state_->trajectories; }

}  // namespace trefoil
