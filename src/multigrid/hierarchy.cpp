#include "multigrid/hierarchy.hpp"

#include "core/collective.hpp"
#include "exec/region.hpp"
#include "field/time_slices.hpp"
#include "field/vectors.hpp"
#include "interop/coarse_array.hpp"

namespace trefoil::detail {
namespace {

constexpr int coarse_smoothing_steps = 4;
constexpr double coarse_tolerance = 0.25;

}  // namespace

Hierarchy::Hierarchy(std::shared_ptr<Dirac> m, const MultigridPlan& plan, const MultigridOptions& options)
    : reference(std::move(m)), product_(options.product), smoothing_steps_(options.smoothing_steps) {
  GridPtr grid = std::make_shared<Grid>(reference->source.lattice(), Coordinates{1, 1, 1, 1});
  int colours = 0;
  for (const MultigridLevel& level : plan.levels) {
    const Blocking blocking(grid, level.block);
    grid = blocking.coarse;
    Stencil stencil = Stencil::on(grid, level.vectors, Precision::f32);
    Stencil shifted{make_matrices(grid, stencil.site.data(), Lifetime::own), share(stencil.links)};
    levels_.push_back({Basis(blocking, colours, level.vectors, colours == 0 ? cycle_precision() : Precision::f32),
                       std::move(stencil), level.mu_factor,
                       CoarseDirac(std::move(shifted), cycle_precision(), product_)});
    colours = level.vectors;
  }
  if (!Replica::pays(*grid, operator_shape(colours, ways, cycle_precision()))) return;
  const Replica replica(*grid);
  agree(grid->lattice.communicator(), [&] {
    replicated_.emplace(Replicated{
        replica, CoarseDirac(Stencil::on(replica.grid(), colours, Precision::f32), cycle_precision(), product_)});
  });
}

Field Hierarchy::coarse_vectors(int l, int batch, Lifetime lifetime) const {
  const Basis& p = levels_[l].p;
  return make_matrices(p.coarse, vector_shape(colours_of(p.v), batch, Precision::f32), lifetime);
}

void Hierarchy::coarsen(int l) {
  const Region region("multigrid::coarsen");
  CoarseLevel& level = levels_[l];
  level.shift.reset();
  if (l > 0) return coarsen_stencil(level.m, levels_[l - 1].m, level.p, {.product = product_});
  coarsen_dirac(level.m, *reference, level.p, {.product = product_});
  version_ = reference->source.data().version();
}

Dirac& Hierarchy::in_cycle_precision(Dirac& m) {
  Dirac* narrow = cycle_precision() == Precision::fixed16 ? m.in_less_precision(Precision::fixed16).get() : nullptr;
  return narrow != nullptr ? *narrow : m;
}

Stage Hierarchy::fine_stage(Dirac& m, Adjoint adjoint) {
  // M^dagger is gamma_5 M gamma_5 at the opposite mu.
  const double sign = adjoint == Adjoint::yes ? -1 : 1;
  // The vectors of the first level have about half their weight on the parity that schur_mu twists.
  const Mass mass{m.parameters.kappa, sign * (m.parameters.mu + m.parameters.schur_mu / 2)};
  const double ratio = reference->parameters.kappa / mass.kappa;
  return {in_cycle_precision(m).schur().symmetric(adjoint), smoothing_steps_,
          [this, mass, sign, ratio](Field& x, const Field& b) {
            correct(0, x, b, mass, {1, sign}, {ratio, sign * ratio});
          }};
}

Stage Hierarchy::coarse_stage(int l, const Mass& mass) {
  CoarseLevel& level = levels_[l];
  const bool replicated = replicated_ && l + 1 == depth();
  CoarseDirac& m = replicated ? replicated_->shifted : level.shifted;
  const Scalar shift = mass_shift(reference->parameters, mass.kappa, level.mu_factor * mass.mu);
  if (level.shift != shift) {
    level.shift.reset();
    m.reset();
    Stencil& spread = level.shifted.m;
    copy(spread.site, level.m.site);
    shift_site_term(spread.site, shift);
    if (replicated) {
      set_bytes(m.m.site, replicated_->replica.gather(spread.site));
      set_bytes(m.m.links, replicated_->replica.gather(spread.links));
      agree(spread.site.lattice().communicator(), [&] { m.inverted(Adjoint::no); });
    }
    m.inverted(Adjoint::no);
    level.shift = shift;
  }
  return {m.schur(level.p.coarse->is_checkerboard() ? Parity::even : Parity::both), coarse_smoothing_steps,
          [this, l, mass](Field& x, const Field& b) {
            correct(l + 1, x, b, mass, {1, 1}, {1, 1});
          }};
}

void Hierarchy::solve_coarsest(Field& x, const Field& b, const Stage& stage) const {
  const auto solve = [&](Field& out, const Field& in) { stage.solve_directly(out, in, coarse_tolerance); };
  if (!replicated_) return stage.d.solve_on_all_sites(x, b, solve);

  const Replica& replica = replicated_->replica;
  const std::span<const std::byte> gathered = replica.gather(b);
  agree(b.lattice().communicator(), [&] {  // one rank alone may run out of memory
    Field source = make_matrices(replica.grid(), b.data(), Lifetime::scratch);
    Field solution = scratch_like(source);
    set_bytes(source, gathered);
    stage.d.solve_on_all_sites(solution, source, solve);
    replica.take_own(x, solution);
  });
}

void Hierarchy::correct(int l, Field& x, const Field& b, const Mass& mass, const Chiral& before, const Chiral& after) {
  Field source = coarse_vectors(l, batch_of(b));
  Field solution = scratch_like(source);
  restrict_field(source, basis(l), b, before);
  const Stage stage = coarse_stage(l, mass);
  if (l + 1 == depth()) {
    solve_coarsest(solution, source, stage);
  } else {
    stage.d.solve_on_all_sites(solution, source,
                               [&](Field& out, const Field& in) { stage.solve_by_cycles(out, in, coarse_tolerance); });
  }
  prolong_field(x, basis(l), solution, after);
}

void Hierarchy::precondition(Field& out, const Field& in, Dirac& m, Adjoint adjoint) {
  const Stage stage = fine_stage(m, adjoint);
  Dirac& narrow = in_cycle_precision(m);
  const Region region("multigrid::cycle");
  for_groups(batch_of(in), [&](int first, int count) {
    Field result = members_of(out, first, count);
    Field b = scratch_like(result, narrow.precision());
    Field x = scratch_like(b);
    copy(b, members_of(in, first, count));
    narrow.schur().invert(x, b, adjoint, [&](Field& solution, const Field& source) { stage.cycle(solution, source); });
    copy(result, x);
    confine_quarks(result);
  });
}

}  // namespace trefoil::detail
