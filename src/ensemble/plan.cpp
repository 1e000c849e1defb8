#include "trefoil/ensemble/plan.hpp"

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "ensemble/cheap_forces.hpp"
#include "ensemble/checkpoint.hpp"
#include "ensemble/memory_model.hpp"
#include "ensemble/start.hpp"
#include "ensemble/tuning_stages.hpp"
#include "hmc/term_solver.hpp"
#include "io/input_file.hpp"
#include "lattice/boundary.hpp"
#include "multigrid/plan.hpp"

namespace trefoil {
namespace detail {
namespace {

bool demands_multigrid(const ActionEntry& action) {
  return std::ranges::count(action.pieces, SolverChoice::multigrid, &PieceEntry::solver) > 0;
}

bool can_use_multigrid(const ActionEntry& action) {
  if (action.kind == ActionKind::gauge || !action.may_use_multigrid() || action.quarks.epsilon) return false;
  return !action.is_rational() || TermSolver::shifts_by_twist(action.quarks);
}

/// What tuning mostly finds for light quarks, where the file leaves it open.
Algorithm with_likely_tuning(Algorithm algorithm) {
  algorithm.levels = {{.integrator = Integrator::force_gradient}};
  for (ActionEntry& action : algorithm.actions) {
    if (action.kind == ActionKind::gauge || action.split) continue;
    action.split = Split{.values = action.is_rational() ? std::vector{0.1, 0.6} : std::vector{0.01, 0.05, 0.3}};
    action.pieces.resize(action.pieces_for(action.split->values.size()), action.pieces.front());
    for (PieceEntry& piece : action.pieces) piece.force_accuracy = piece.force_accuracy.value_or(1e-4);
  }
  return algorithm;
}

/// Sets the extents, and returns the state of any chain in the folder.
ChainState look_at_files(ChainPlan& plan, const Communicator& comm, const RunSettings& run, GaugeReadOptions start) {
  const std::filesystem::path checkpoint = CheckpointFiles(run.output).newest(comm);
  ChainState chain;
  if (any_rank(comm, comm.rank() == 0 && exists(checkpoint))) {
    const GaugeFileHeader header = inspect_gauge_file(comm, checkpoint);
    const ChainState stored = parse_checkpoint_note(comm, checkpoint, header.note);
    chain = naming(checkpoint, [&] { return chain_for(run, stored, 0); });
    if (chain.trajectory > 0) plan.extents = extents_of_checkpoint(run, header);
  }
  start.extents = run.extents;
  start.boundary = run.boundary;
  if (chain.trajectory == 0)
    plan.extents = run.start.empty() ? *run.extents : inspect_gauge_file(comm, run.start, start).extents;
  return chain;
}

/// Gives the rational actions the ranges and the forces that a chain would. Returns whether it had to guess a range.
bool complete_rational_actions(Algorithm& algorithm, std::int64_t volume, const ForceRanges& stored) {
  bool has_guessed = false;
  const auto make_cheap = [&](ActionEntry& action) {
    if (leaves_force_open(action) && volume >= least_volume_for_cheap_forces)
      action = with_cheap_force(action, volume, stored);
  };
  for (ActionEntry& action : algorithm.actions) {
    make_cheap(action);
    if (!action.is_rational() || action.range) continue;
    action.range = {action.force_range ? action.force_range->least / 16 : 1e-6, 8};
    has_guessed = true;
    make_cheap(action);
  }
  return has_guessed;
}

}  // namespace
}  // namespace detail

ChainPlan plan_chain(const Communicator& comm, const RunFile& run, const PlanOptions& options) {
  using namespace detail;
  const RunSettings& settings = run.state();
  ChainPlan plan;
  const ChainState chain = look_at_files(plan, comm, settings, options.start);
  const std::optional<Algorithm> known = algorithm_in_use(comm, settings, chain);
  Algorithm algorithm = known ? *known : with_likely_tuning(settings);
  if (!known)
    plan.assumptions.emplace_back("The chain is not tuned yet. This takes 4 pieces for two flavours, and 3 for one.");
  if (complete_rational_actions(algorithm, product(plan.extents), chain.force_ranges))
    plan.assumptions.emplace_back(
        "The poles of a rational action without a range are guessed. Its spectrum will decide.");

  const std::int64_t count = options.rank_count > 0 ? options.rank_count : options.ranks ? product(*options.ranks) : 1;
  constexpr int most_ranks = 1000000;
  if (count < 1 || count > most_ranks) fail("a plan is for 1 to {} ranks, not {}", most_ranks, count);
  const RankGrid grid({plan.extents, options.ranks}, 0, static_cast<int>(count));
  checked_boundary(settings.boundary, grid.extents);
  plan.ranks = grid.ranks;
  plan.local_extents = grid.local;

  std::vector<const ActionEntry*> served;
  for (const ActionEntry& action : algorithm.actions) {
    if (!can_use_multigrid(action)) continue;
    try {
      const MultigridPlan levels = plan_levels(grid, action.multigrid.value_or(MultigridOptions{}));
      if (!plan.multigrid) plan.multigrid = levels;
      served.push_back(&action);
    } catch (const Error& error) {  // an automatic solver then stays with CG
      if (demands_multigrid(action)) throw;
      plan.assumptions.push_back(fmt::format("There is no multigrid on this grid: {}.", error.what()));
    }
  }
  plan.peak_bytes = trajectory_bytes(grid, settings.boundary, algorithm, [&](const ActionEntry& action) {
    return std::ranges::count(served, &action) > 0;
  });
  if (plan.multigrid && std::ranges::none_of(algorithm.actions, demands_multigrid))
    plan.peak_bytes_without_multigrid = trajectory_bytes(grid, settings.boundary, algorithm, demands_multigrid);
  return plan;
}

}  // namespace trefoil
