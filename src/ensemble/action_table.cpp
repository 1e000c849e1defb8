#include "ensemble/action_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "exec/device.hpp"
#include "field/checks.hpp"
#include "gauge/stout.hpp"
#include "hmc/rational.hpp"
#include "hmc/term_solver.hpp"

namespace trefoil::detail {
namespace {

double tolerance_of(const TomlEntry& entry) {
  const double tolerance = entry.number(0, 1);
  if (tolerance < 1e-16) entry.refuse("is below the rounding errors; it is a relative residual, and not its square");
  return tolerance;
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
    quarks.even_odd = e->choice(even_odd_names());
    action.form_is_given = true;
  }
  if (const auto e = table.find("parity")) quarks.parity = e->choice(parity_names());
  if (const auto e = table.find("stout")) {
    const TomlTable stout(*e, {"rho", "steps"});
    action.stout = {stout.at("rho").number(-1, 1), stout.at("steps").count(0, max_stout_steps)};
    if (action.stout.rho == 0 || action.stout.steps == 0) action.stout = {.steps = 0};
  }
}

void read_split(ActionEntry& action, const TomlTable& table) {
  std::string given;
  for (const auto& [key, by] : split_keys()) {
    const std::optional<TomlEntry> entry = table.find(key);
    if (!entry) continue;
    if (!given.empty()) entry->refuse(fmt::format("and {} cannot both be given", given));
    given = key;
    std::vector<double>& values = action.split.emplace(Split{by}).values;
    for (const TomlEntry& value : entry->list()) values.push_back(by == SplitBy::mu ? value.number() : value.number(0));
    if (by == SplitBy::kappa && !std::ranges::is_sorted(values, std::greater())) {
      entry->refuse("must fall: lightest first");
    }
    const bool repeats = by == SplitBy::schur_mu && std::ranges::adjacent_find(values) != values.end();
    if (by != SplitBy::kappa &&
        (repeats || !std::ranges::is_sorted(values, {}, [](double mu) { return std::abs(mu); }))) {
      entry->refuse("must rise: lightest first");
    }
    if (by == SplitBy::schur_mu && action.kind == ActionKind::two_flavours && !values.empty() &&
        !Schur::takes_twist(action.quarks.even_odd)) {
      entry->refuse("needs even_odd = \"asymmetric\"");
    }
    action.pieces.resize(values.size() + 1);
  }
}

/// The key has one value for all pieces, or a list with one for each.
template <class T, class Read>
void read_per_piece(ActionEntry& action, const TomlTable& table, const std::string& key,
                    std::optional<T> PieceEntry::*member, const Read& read) {
  const std::optional<TomlEntry> entry = table.find(key);
  if (!entry) return;
  const std::vector<TomlEntry> given = entry->list(entry->list().size() == 1 ? 1 : action.pieces.size());
  for (std::size_t i = 0; i < action.pieces.size(); ++i) action.pieces[i].*member = read(given[i % given.size()]);
}

MultigridOptions read_multigrid(const TomlEntry& entry, const std::optional<Coordinates>& extents) {
  const TomlTable table(entry, {"blocks", "vectors"});
  MultigridOptions options;
  if (const auto e = table.find("blocks")) {
    const bool several = e->list().empty() || e->list()[0].is_list();
    for (const TomlEntry& block : several ? e->list() : std::vector{*e}) options.blocks.push_back(block.four_counts());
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

SolverChoice solver_of(const TomlEntry& entry, const ActionEntry& action) {
  const SolverChoice solver = entry.choice(solver_choices());
  if (action.kind != ActionKind::one_flavour) return solver;
  if (solver == SolverChoice::bicgstab || solver == SolverChoice::gcr) {
    entry.refuse(R"(must be "cg", "multigrid" or "automatic" for one flavour, which needs a multi-shift solver)");
  }
  if (solver == SolverChoice::multigrid && !TermSolver::shifts_by_twist(action.quarks)) {
    entry.refuse(R"(can be "multigrid" for one flavour only with even_odd = "asymmetric" and mu = 0)");
  }
  return solver;
}

void read_solver(ActionEntry& action, const TomlTable& table, const std::optional<Coordinates>& extents) {
  read_per_piece(action, table, "force_tolerance", &PieceEntry::force_tolerance, tolerance_of);
  read_per_piece(action, table, "action_tolerance", &PieceEntry::action_tolerance, tolerance_of);
  read_per_piece(action, table, "solver", &PieceEntry::solver,
                 [&](const TomlEntry& e) { return solver_of(e, action); });
  if (const auto e = table.find("max_iterations")) action.max_iterations = e->count(1);
  if (const auto e = table.find("history")) action.history = e->count(0, 32);
  if (const auto e = table.find("multigrid")) {
    if (!action.may_use_multigrid()) e->refuse(R"(needs solver = "multigrid" or "automatic")");
    action.multigrid = read_multigrid(*e, extents);
  }
}

SpectralRange range_of(const TomlEntry& entry) {
  const double low = entry.list(2)[0].number(0);
  return {low, entry.list(2)[1].number(low, 1e12 * low)};
}

void read_rational(ActionEntry& action, const TomlTable& table) {
  if (const auto e = table.find("range")) action.range = range_of(*e);
  if (const auto e = table.find("force_range")) action.force_range = range_of(*e);
  read_per_piece(action, table, "pseudofermions", &PieceEntry::pseudofermions,
                 [](const TomlEntry& e) { return e.count(1, 8); });
  read_per_piece(action, table, "force_accuracy", &PieceEntry::force_accuracy, [&](const TomlEntry& e) {
    const double accuracy = e.number();
    if (accuracy < rational_accuracy || accuracy > 0.1) e.refuse("must be from 1e-10 to 0.1");
    if (accuracy > rational_accuracy && !action.range && !action.force_range) {
      e.refuse("needs a force_range or a range, because the force must be the same throughout a chain");
    }
    return accuracy;
  });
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
         "max_iterations", "multigrid", "hasenbusch_schur_mu"});
    add(kind == ActionKind::one_flavour ? Names{"range", "force_range", "force_accuracy", "pseudofermions"}
                                        : Names{"hasenbusch_mu", "hasenbusch_kappa", "history"});
  }
  return keys;
}

}  // namespace

ActionEntry read_action(const TomlEntry& entry, int levels, const std::optional<Coordinates>& extents) {
  using enum ActionKind;
  const TomlTable any(entry, action_keys({gauge, two_flavours, one_flavour}));
  ActionEntry action{any.at("kind").choice(action_kinds())};
  const TomlTable table(entry, action_keys({action.kind}));
  if (action.kind == gauge) {
    action.beta = table.at("beta").number();
    if (action.beta < 0) table.at("beta").refuse("must not be negative");
    if (const auto e = table.find("c1")) action.c1 = e->number();
  } else {
    read_quarks(action, table);
    read_split(action, table);
    read_solver(action, table, extents);
    read_rational(action, table);
  }
  read_per_piece(action, table, "level", &PieceEntry::level, [&](const TomlEntry& e) {
    if (levels == 0) e.refuse("needs [[level]] tables; leave it out, and the levels are chosen for you");
    return e.count(0, levels - 1);
  });
  return action;
}

}  // namespace trefoil::detail
