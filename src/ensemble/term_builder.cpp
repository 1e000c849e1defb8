#include "ensemble/term_builder.hpp"

#include <utility>

#include "dirac/site_term.hpp"
#include "field/storage.hpp"
#include "gauge/stout.hpp"
#include "lattice/state.hpp"
#include "trefoil/core/error.hpp"

namespace trefoil::detail {
namespace {

bool share_a_multigrid(const ActionEntry& a, const ActionEntry& b) {
  return a.kind != ActionKind::gauge && b.kind != ActionKind::gauge && a.stout == b.stout &&
         differ_in_mass_alone(a.quarks, b.quarks);
}

bool is_lighter(const DiracParameters& a, const DiracParameters& b) {
  return a.kappa != b.kappa ? a.kappa > b.kappa : std::abs(a.mu) < std::abs(b.mu);
}

std::vector<DiracParameters> heavier_operators(const DiracParameters& quarks, const Split& split) {
  std::vector<DiracParameters> heavier;
  for (const double value : split.values) {
    DiracParameters& heavy = heavier.emplace_back(quarks);
    // A twist against the sign of mu would make the operator lighter.
    if (split.by == SplitBy::schur_mu) heavy.schur_mu = quarks.mu < 0 ? -value : value;
    if (split.by == SplitBy::mu) heavy.mu = value;
    if (split.by == SplitBy::kappa) heavy.kappa = value;
  }
  return heavier;
}

}  // namespace

class TermBuilder::SharedMultigrid {
 public:
  SharedMultigrid(const SmearedLinks& links, const DiracParameters& quarks, MultigridOptions options)
      : links_(links), quarks_(quarks), options_(std::move(options)) {}

  Multigrid& get() {
    return multigrid_ ? *multigrid_ : multigrid_.emplace(CloverDirac(links_.smeared(), quarks_), options_);
  }

  /// Null if the lattice has no blocks, or the memory no room. The rest of a trajectory needs up to as much again, and
  /// the limit must not depend on what is free, or a restarted chain could choose otherwise.
  Multigrid* if_possible() {
    if (!multigrid_) options_.memory_limit = capacity_of_rank(links_.thin().lattice()).total / 3;
    try {
      return &get();
    } catch (const Error&) {
      options_.memory_limit.reset();
      return nullptr;
    }
  }

 private:
  SmearedLinks links_;
  DiracParameters quarks_;
  MultigridOptions options_;
  std::optional<Multigrid> multigrid_;
};

TermBuilder::TermBuilder(const GaugeField<double>& u, std::vector<ActionEntry> actions)
    : u_(share(u)), actions_(std::move(actions)) {}

const SmearedLinks& TermBuilder::links(const ActionEntry& action) {
  return smearings_.try_emplace({action.stout.rho, action.stout.steps, direction_bits(action.stout)}, u_, action.stout)
      .first->second;
}

std::shared_ptr<TermBuilder::SharedMultigrid> TermBuilder::multigrid(const ActionEntry& action) {
  std::optional<MultigridOptions> given = action.multigrid;
  std::size_t lightest = actions_.size();
  for (std::size_t i = 0; i < actions_.size(); ++i) {
    if (!share_a_multigrid(actions_[i], action)) continue;
    if (!given) given = actions_[i].multigrid;
    if (lightest == actions_.size() || is_lighter(actions_[i].quarks, actions_[lightest].quarks)) lightest = i;
  }
  const MultigridOptions options = given.value_or(MultigridOptions{});
  std::shared_ptr<SharedMultigrid>& shared = multigrids_[{lightest, options.blocks, options.vectors}];
  if (!shared) shared = std::make_shared<SharedMultigrid>(links(action), actions_.at(lightest).quarks, options);
  return shared;
}

FermionOptions TermBuilder::options(const ActionEntry& action, const PieceEntry& piece) {
  FermionOptions options{.solver = {.max_iterations = action.max_iterations}, .history = action.history};
  options.force_tolerance = piece.force_tolerance.value_or(options.force_tolerance);
  options.action_tolerance = piece.action_tolerance.value_or(options.action_tolerance);
  switch (piece.solver.value_or(SolverChoice::automatic)) {
    case SolverChoice::automatic:
      options.multigrid_on_demand = [shared = multigrid(action)] { return shared->if_possible(); };
      break;
    case SolverChoice::multigrid: options.solver.multigrid = &multigrid(action)->get(); break;
    case SolverChoice::bicgstab: options.solver.method = Method::bicgstab; break;
    case SolverChoice::gcr: options.solver.method = Method::gcr; break;
    case SolverChoice::cg: break;
  }
  return options;
}

std::vector<TermPtr> TermBuilder::terms(const ActionEntry& action) {
  if (action.weights) return {anisotropic_gauge_term(u_, *action.weights)};
  if (action.kind == ActionKind::gauge) return {gauge_term(u_, action.gauge)};
  const Split split = action.split.value_or(Split{});
  if (action.kind == ActionKind::two_flavours) {
    std::vector<FermionOptions> each;
    each.reserve(action.pieces.size());
    for (const PieceEntry& piece : action.pieces) each.push_back(options(action, piece));
    return two_flavour_pieces(links(action), action.quarks, heavier_operators(action.quarks, split), each,
                              action.regularisation);
  }
  RationalSplit rational{
      .schur_mu = split.values, .range = action.range, .force_range = action.force_range, .degree = action.degree};
  for (const PieceEntry& piece : action.pieces) {
    RationalPiece& made = rational.pieces.emplace_back(RationalPiece{options(action, piece)});
    made.force_accuracy = piece.force_accuracy.value_or(made.force_accuracy);
    made.pseudofermions = piece.pseudofermions.value_or(made.pseudofermions);
  }
  return one_flavour_pieces(links(action), action.quarks, rational);
}

std::vector<TermPtr> TermBuilder::terms(const std::vector<ActionEntry>& actions) {
  std::vector<TermPtr> all;
  for (const ActionEntry& action : actions) std::ranges::copy(terms(action), std::back_inserter(all));
  return all;
}

std::vector<IntegratorLevel> TermBuilder::levels(const Algorithm& algorithm) {
  return algorithm.levels_with(terms(algorithm.actions));
}

}  // namespace trefoil::detail
