#include "ensemble/run_file_text.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <sstream>

#include "lattice/rank_grid.hpp"

namespace trefoil::detail {
namespace {

std::string toml_string(const std::string& text) {
  std::ostringstream out;
  out << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
  return out.str();
}

std::string toml_value(int value) { return fmt::format("{}", value); }
/// With the fewest digits that read back exactly. A large whole number must not look like an integer.
std::string toml_value(double value) {
  return std::abs(value) < 1e15 ? fmt::format("{}", value) : fmt::format("{:.17e}", value);
}
std::string toml_value(SolverChoice solver) { return toml_string(name_in(solver_choices(), solver)); }

template <std::ranges::range List>
std::string toml_value(const List& list) {
  std::vector<std::string> items;
  items.reserve(list.size());
  for (const auto& item : list) items.push_back(toml_value(item));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string toml_value(const SpectralRange& range) { return toml_value(std::array{range.least, range.largest}); }

class TableText {
 public:
  TableText(const char* title, bool explained) : text_(fmt::format("\n{}\n", title)), explained_(explained) {}

  void add(const std::string& key, const std::string& value, const char* meaning = nullptr) {
    const std::string line = fmt::format("{} = {}", key, value);
    text_ += explained_ && meaning != nullptr ? fmt::format("{:<44}  # {}\n", line, meaning) : line + '\n';
  }

  /// One value if all pieces have the same.
  template <class T>
  void add(const std::string& key, const std::vector<PieceEntry>& pieces, std::optional<T> PieceEntry::*member,
           const char* meaning) {
    if (!(pieces.front().*member)) return;
    std::vector<T> values(pieces.size());
    std::ranges::transform(pieces, values.begin(), [&](const PieceEntry& piece) { return *(piece.*member); });
    const bool same = std::ranges::count(values, values.front()) == std::ssize(values);
    add(key, same ? toml_value(values.front()) : toml_value(values), meaning);
  }

  void note(const std::string& text) { text_ += comment_text(text); }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
  bool explained_;
};

void add_gauge(TableText& table, const ActionEntry& a) {
  if (a.weights) {
    for (const auto& [key, member] : loop_names()) table.add("weights." + key, toml_value(*a.weights.*member));
    return;
  }
  table.add("beta", toml_value(a.gauge.beta));
  table.add("c1", toml_value(a.gauge.c1));
  if (a.gauge.cg != PerEnd{1, 1}) table.add("cg", toml_value(a.gauge.cg));
}

std::string stout_text(const StoutSmearing& stout) {
  std::vector<std::string> directions;
  for (int mu = 0; mu < 4; ++mu) {
    if (stout.directions[mu]) directions.push_back(fmt::format("\"{}\"", direction_name(mu)));
  }
  const std::string some = fmt::format(", directions = [{}]", fmt::join(directions, ", "));
  return fmt::format("{{ rho = {}, steps = {}{} }}", stout.rho, stout.steps, directions.size() < 4 ? some : "");
}

void add_couplings(TableText& table, const ActionEntry& a) {
  table.add("kappa", toml_value(a.quarks.kappa));
  table.add("csw", toml_value(a.quarks.csw));
  table.add("mu", toml_value(a.quarks.mu));
  table.add("theta", toml_value(a.quarks.theta));
  if (a.quarks.epsilon) table.add("epsilon", toml_value(*a.quarks.epsilon));
  if (a.quarks.clover != CloverKind::standard)
    table.add("clover", toml_string(name_in(clover_names(), a.quarks.clover)));
  if (a.quarks.space_hop != 1) table.add("space_hop", toml_value(a.quarks.space_hop));
  if (a.quarks.csw_t) table.add("csw_t", toml_value(*a.quarks.csw_t));
  if (a.quarks.cf != PerEnd{1, 1}) table.add("cf", toml_value(a.quarks.cf));
  if (a.stout.steps > 0) table.add("stout", stout_text(a.stout));
  if (const auto& r = a.regularisation) {
    table.add("regularisation", fmt::format("{{ kind = {}, mu = {} }}",
                                            toml_string(name_in(regularisation_names(), r->kind)), toml_value(r->mu)));
  }
  if (a.degree) table.add("degree", toml_value(*a.degree));
}

void add_quarks(TableText& table, const ActionEntry& a) {
  add_couplings(table, a);
  if (a.form_is_given) table.add("even_odd", toml_string(name_in(even_odd_names(), a.quarks.even_odd)));
  table.add("parity", toml_string(name_in(parity_names(), a.quarks.parity)));
  if (a.split) {
    table.add(name_in(split_keys(), a.split->by), toml_value(a.split->values),
              a.split->values.empty() ? "no split" : "the lists below have a value for each piece, lightest first");
  }
  table.add("pseudofermions", a.pieces, &PieceEntry::pseudofermions, nullptr);
  if (a.range)
    table.add("range", toml_value(a.range.value()),
              a.degree ? "that of the approximation" : "the spectrum must stay inside");
  if (a.force_range) {
    table.add("force_range", toml_value(a.force_range.value()), "a spectrum that leaves it only lowers the acceptance");
  }
  table.add("force_accuracy", a.pieces, &PieceEntry::force_accuracy, "the action itself is exact to 1e-10");
  table.add("solver", a.pieces, &PieceEntry::solver, nullptr);
  if (a.multigrid) {
    table.add("multigrid", fmt::format("{{ blocks = {}, vectors = {} }}", toml_value(a.multigrid->blocks),
                                       toml_value(a.multigrid->vectors)));
  }
  table.add("force_tolerance", a.pieces, &PieceEntry::force_tolerance, "these decide the reversibility");
  table.add("action_tolerance", a.pieces, &PieceEntry::action_tolerance, nullptr);
  table.add("max_iterations", toml_value(a.max_iterations));
  if (a.history > 0) table.add("history", toml_value(a.history));
}

/// A path that the run file gives as `text`, as a file in another folder must give it.
std::string path_text(const RunSettings& run, const std::string& text, const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  const fs::path from = fs::weakly_canonical(fs::current_path() / run.folder / ".");
  const fs::path to = fs::weakly_canonical(fs::current_path() / folder / ".");
  if (fs::path(text).is_absolute() || from == to) return toml_string(text);
  const fs::path moved = fs::relative(from / text, to);
  return toml_string(*moved.begin() == ".." || moved == "." ? moved : "." / moved);  // not to be taken for "hot"
}

}  // namespace

std::string comment_text(const std::string& text) {
  std::istringstream lines(text);
  std::string comment;
  for (std::string line; std::getline(lines, line);) comment += "# " + line + '\n';
  return comment;
}

std::string algorithm_text(const Algorithm& algorithm, const std::vector<std::string>& notes) {
  std::string text;
  for (const LevelChoice& level : algorithm.levels) {
    TableText table("[[level]]", !notes.empty());
    if (level.integrator) table.add("integrator", toml_string(name_in(integrator_names(), *level.integrator)));
    if (level.steps) {
      table.add("steps", toml_value(*level.steps),
                text.empty() ? "for the whole trajectory" : "for each link update of the level above");
    }
    text += table.text();
  }
  for (std::size_t i = 0; i < algorithm.actions.size(); ++i) {
    const ActionEntry& action = algorithm.actions[i];
    TableText table("[[action]]", !notes.empty());
    if (!notes.empty()) table.note(notes[i]);
    table.add("kind", toml_string(name_in(action_kinds(), action.kind)));
    action.kind == ActionKind::gauge ? add_gauge(table, action) : add_quarks(table, action);
    table.add("level", action.pieces, &PieceEntry::level, "0 is the outermost");
    text += table.text();
  }
  return text;
}

std::string chain_text(const RunSettings& run, const std::filesystem::path& folder) {
  TableText lattice("[lattice]", false);
  if (run.extents) lattice.add("extents", toml_value(*run.extents));
  if (run.boundary.kind != BoundaryKind::periodic)
    lattice.add("boundary", toml_string(boundary_name(run.boundary.kind)));
  if (run.boundary.sf_angles != TimeBoundary().sf_angles) lattice.add("sf_angles", toml_value(run.boundary.sf_angles));
  lattice.add("start", run.start.empty() ? toml_string(run.start_text) : path_text(run, run.start_text, folder));
  TableText chain("[run]", false);
  chain.add("trajectories", toml_value(run.trajectories));
  chain.add("thermalisation", toml_value(run.thermalisation));
  chain.add("length", toml_value(run.length));
  if (run.seed) chain.add("seed", fmt::format("{}", *run.seed));
  chain.add("output", path_text(run, run.output_text, folder));
  chain.add("save_every", toml_value(run.save_every));
  if (run.reversibility_every > 0) chain.add("reversibility_every", toml_value(run.reversibility_every));
  return lattice.text() + chain.text();
}

}  // namespace trefoil::detail
