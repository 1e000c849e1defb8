#include "ensemble/action_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "ensemble/couplings.hpp"
#include "field/checks.hpp"
#include "hmc/rational.hpp"
#include "hmc/term_solver.hpp"

namespace trefoil::detail {
namespace {

double tolerance_of(const TomlEntry& entry) {
  const double tolerance = entry.number(0, 1);
  if (tolerance < 1e-16) entry.refuse("is below the rounding errors; it is a relative residual, and not its square");
  return tolerance;
}

void read_split(ActionEntry& action, const TomlTable& table) {
  std::string given;
  for (const auto& [key, by] : split_keys()) {
    const std::optional<TomlEntry> entry = table.find(key);
    if (!entry || (action.is_rational() && by != SplitBy::schur_mu)) continue;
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
    if (by == SplitBy::schur_mu && action.regularisation && !values.empty() && values[0] <= action.regularisation->mu) {
      entry->refuse("must lie above the mu of the regularisation");
    }
  }
  action.pieces.resize(action.pieces_for(action.split ? action.split->values.size() : 0));
}

/// The key has one value for all pieces, or a list with one for each.
template <class T, class Read>
void read_per_piece(ActionEntry& action, const TomlTable& table, const std::string& key,
                    std::optional<T> PieceEntry::*member, const Read& read) {
  const std::optional<TomlEntry> entry = table.find(key);
  if (!entry) return;
  // The odd one of some flavours has no regulator, and skips that of the pairs.
  const bool skips =
      action.is_rational() && table.find("regularisation") && entry->list().size() == action.pieces.size() + 1;
  const std::vector<TomlEntry> given =
      entry->list(entry->list().size() == 1 ? 1 : action.pieces.size() + (skips ? 1 : 0));
  for (std::size_t i = 0; i < action.pieces.size(); ++i)
    action.pieces[i].*member = read(given[(i + (skips ? 1 : 0)) % given.size()]);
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
  if (!action.is_rational()) return solver;
  if (action.kind == ActionKind::doublet && solver != SolverChoice::cg && solver != SolverChoice::automatic) {
    entry.refuse(R"(must be "cg" or "automatic" for a doublet)");
  }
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
  if (const auto e = table.find("history"); e && !action.is_rational()) action.history = e->count(0, 32);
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
  if (const auto e = table.find("degree")) {
    action.degree = e->count(1, 64);
    action.form_is_given = true;  // the weight depends on it
    if (!action.range) e->refuse("needs a range");
    for (const char* key : {"force_range", "force_accuracy", "pseudofermions"}) {
      if (const auto other = table.find(key)) other->refuse("cannot be given with a degree");
    }
  }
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
      add({"beta", "c1", "cg", "weights"});
      continue;
    }
    add({"kappa", "csw", "clover", "mu", "theta", "space_hop", "csw_t", "cf", "even_odd", "parity", "stout", "solver",
         "force_tolerance", "action_tolerance", "max_iterations", "hasenbusch_schur_mu"});
    add(kind == ActionKind::doublet ? Names{"epsilon"} : Names{"multigrid"});
    if (kind == ActionKind::quarks) {
      add({"flavours"});
    } else if (kind == ActionKind::two_flavours) {
      add({"hasenbusch_mu", "hasenbusch_kappa", "history", "regularisation"});
    } else {
      add({"range", "degree", "force_range", "force_accuracy", "pseudofermions"});
    }
  }
  return keys;
}

ActionEntry read_kind(ActionKind kind, const TomlTable& table, const ActionContext& context) {
  ActionEntry action{kind};
  if (kind == ActionKind::gauge) {
    read_gauge_couplings(action, table, context);
  } else {
    read_quark_couplings(action, table, context);
    read_split(action, table);
    read_solver(action, table, context.extents);
    if (action.is_rational()) read_rational(action, table);
  }
  read_per_piece(action, table, "level", &PieceEntry::level, [&](const TomlEntry& e) {
    if (context.levels == 0) e.refuse("needs [[level]] tables; leave it out, and the levels are chosen for you");
    return e.count(0, context.levels - 1);
  });
  return action;
}

}  // namespace

std::vector<ActionEntry> read_action(const TomlEntry& entry, const ActionContext& context) {
  using enum ActionKind;
  const TomlTable any(entry, action_keys({gauge, two_flavours, one_flavour, doublet, quarks}));
  const ActionKind kind = any.at("kind").choice(action_kinds());
  if (kind != quarks) return {read_kind(kind, TomlTable(entry, action_keys({kind})), context)};

  const int flavours = any.at("flavours").count(1, 100);
  const TomlTable table(
      entry, action_keys({quarks, flavours > 1 ? two_flavours : quarks, flavours % 2 == 1 ? one_flavour : quarks}));
  std::vector<ActionEntry> actions;
  for (int left = flavours; left > 0; left -= 2)
    actions.push_back(read_kind(left > 1 ? two_flavours : one_flavour, table, context));
  return actions;
}

}  // namespace trefoil::detail
