#include "ensemble/couplings.hpp"

#include <fmt/core.h>

#include <bit>

#include "dirac/site_term.hpp"
#include "gauge/stout.hpp"
#include "hmc/term_solver.hpp"

namespace trefoil::detail {
namespace {

bool has_boundary(const ActionContext& context) {
  return context.boundary.value_or(BoundaryKind::periodic) != BoundaryKind::periodic;
}

void refuse_with_boundary(const TomlEntry& entry, const ActionContext& context) {
  if (!has_boundary(context)) return;
  entry.refuse(
      fmt::format("is anisotropic, which is not defined with the boundary {}", boundary_name(*context.boundary)));
}

/// One number for both ends, or one for each.
PerEnd per_end(const TomlEntry& entry, const ActionContext& context) {
  const std::vector<TomlEntry> given = entry.list(entry.list().size() == 1 ? 1 : 2);
  const PerEnd values{given.front().number(), given.back().number()};
  if (context.boundary == BoundaryKind::periodic && values != PerEnd{1, 1})
    entry.refuse("needs a boundary in [lattice]");
  return values;
}

/// "space", "all", or a list of names or of numbers.
std::array<bool, 4> directions_of(const TomlEntry& entry) {
  static const Choices<int> names{{"x", 1},     {"y", 2},   {"z", 4},    {"t", 8},
                                  {"space", 7}, {"xyz", 7}, {"all", 15}, {"xyzt", 15}};
  int bits = 0;
  for (const TomlEntry& item : entry.list()) bits |= item.is_text() ? item.choice(names) : 1 << item.count(0, 3);
  if (std::popcount(static_cast<unsigned>(bits)) < 2) entry.refuse("needs at least two, or there is no staple");
  return {(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0, (bits & 8) != 0};
}

StoutSmearing stout_of(const TomlEntry& entry, const ActionContext& context) {
  const TomlTable table(entry, {"rho", "steps", "directions"});
  StoutSmearing stout{table.at("rho").number(-1, 1), table.at("steps").count(0, max_stout_steps)};
  if (const auto e = table.find("directions")) {
    stout.directions = directions_of(*e);
    if (direction_bits(stout) != all_directions) refuse_with_boundary(*e, context);
  }
  return stout.rho == 0 || stout.steps == 0 ? StoutSmearing{.steps = 0} : stout;
}

void read_site_term(DiracParameters& quarks, const TomlTable& table, const ActionContext& context) {
  if (const auto e = table.find("csw")) quarks.csw = e->number();
  if (const auto e = table.find("mu")) quarks.mu = e->number();
  if (const auto e = table.find("cf")) quarks.cf = per_end(*e, context);
  if (const auto e = table.find("csw_t"); e && e->number() != quarks.csw) {
    refuse_with_boundary(*e, context);
    quarks.csw_t = e->number();
  }
  if (const auto e = table.find("clover")) {
    quarks.clover = e->choice(clover_names());
    if (quarks.clover == CloverKind::exponential && std::abs(clover_weight(quarks)) > max_exponential_weight) {
      e->refuse(fmt::format("keeps its accuracy only up to kappa csw = {}", max_exponential_weight));
    }
  }
}

Regularisation regularisation_of(const TomlEntry& entry, const DiracParameters& quarks) {
  const TomlTable table(entry, {"kind", "mu"});
  if (!TermSolver::shifts_by_twist(quarks)) entry.refuse(R"(needs even_odd = "asymmetric" and mu = 0)");
  return {table.at("kind").choice(regularisation_names()), table.at("mu").number(0)};
}

}  // namespace

void read_gauge_couplings(ActionEntry& action, const TomlTable& table, const ActionContext& context) {
  if (const auto e = table.find("weights")) {
    refuse_with_boundary(*e, context);
    if (table.find("beta") || table.find("c1") || table.find("cg")) e->refuse("stands in place of beta, c1 and cg");
    Names keys;
    for (const auto& name : loop_names()) keys.push_back(name.first);
    const TomlTable weights(*e, keys);
    action.weights.emplace();
    for (const auto& [key, member] : loop_names()) {
      if (key.ends_with("plaquette") || weights.find(key)) *action.weights.*member = weights.at(key).number();
    }
    return;
  }
  action.gauge.beta = table.at("beta").number();
  if (action.gauge.beta < 0) table.at("beta").refuse("must not be negative");
  if (const auto e = table.find("c1")) action.gauge.c1 = e->number();
  if (const auto e = table.find("cg")) action.gauge.cg = per_end(*e, context);
}

void read_quark_couplings(ActionEntry& action, const TomlTable& table, const ActionContext& context) {
  DiracParameters& quarks = action.quarks;
  quarks.kappa = table.at("kappa").number(0);
  read_site_term(quarks, table, context);
  if (action.kind == ActionKind::doublet) quarks.epsilon = table.at("epsilon").number();
  if (const auto e = table.find("space_hop")) {
    quarks.space_hop = e->number();
    if (quarks.space_hop != 1) refuse_with_boundary(*e, context);
  }
  if (const auto e = table.find("theta")) {
    for (int mu = 0; mu < 4; ++mu) quarks.theta[mu] = e->list(4)[mu].number();
  }
  if (has_boundary(context)) quarks.theta[3] = 0;  // no quark crosses an end
  if (const auto e = table.find("even_odd")) {
    quarks.even_odd = e->choice(even_odd_names());
    action.form_is_given = true;
  }
  if (const auto e = table.find("parity")) quarks.parity = e->choice(parity_names());
  if (const auto e = table.find("stout")) action.stout = stout_of(*e, context);
  if (const auto e = table.find("regularisation"); e && !action.is_rational()) {
    action.regularisation = regularisation_of(*e, quarks);
    action.form_is_given = true;
  }
}

}  // namespace trefoil::detail
