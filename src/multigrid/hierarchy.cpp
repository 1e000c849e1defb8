#include "multigrid/hierarchy.hpp"

#include "core/collective.hpp"
#include "core/region.hpp"
#include "dirac/kernels.hpp"

namespace trefoil::detail {
namespace {

constexpr int coarse_smoothing_steps = 4;
constexpr double coarse_tolerance = 0.25;

template <class Stored>
Stage<Field> stage_of(const CloverDirac<Stored>& m, Adjoint adjoint, int smoothing_steps) {
  using Spinors = SpinorField<Stored>;
  const auto on_sites = [&m, adjoint](auto apply) {
    return [&m, adjoint, apply](Field& out, const Field& in) {
      Spinors result(out.data());
      (m.*apply)(result, Spinors(in.data()), adjoint);
    };
  };
  const auto hop = [&m, adjoint](Field& out, const Field& in, double factor, const Field* addend) {
    Spinors result(out.data());
    const Spinors x((addend != nullptr ? *addend : in).data());
    hop_step(m.state(), result, Spinors(in.data()),
             {Fused::inverse, factor * m.parameters().kappa, adjoint, addend != nullptr ? &x : nullptr});
  };
  return {m.domain() == Parity::both ? Parity::even : m.domain(),
          smoothing_steps,
          hop,
          on_sites(&CloverDirac<Stored>::apply_site_term),
          on_sites(&CloverDirac<Stored>::apply_site_inverse),
          {}};
}

Stage<Matrices>::Map on_sites(const Matrices& x, TileProduct product) {
  return [&x, product](Matrices& out, const Matrices& in) { apply_stencil(out, in, {&x}, product); };
}

/// Enough for a level without a coarser one. `inverted` is X^-1 and X^-1 Y.
Stage<Matrices> stage_of(const Stencil& inverted, TileProduct product) {
  const auto hop = [&inverted, product](Matrices& out, const Matrices& in, double factor, const Matrices* addend) {
    apply_stencil(out, in, {nullptr, &inverted.links, -factor, addend}, product);
  };
  return {inverted.site.grid->is_checkerboard() ? Parity::even : Parity::both,
          coarse_smoothing_steps,
          hop,
          {},
          on_sites(inverted.site, product),
          {}};
}

}  // namespace

Hierarchy::Hierarchy(const CloverDirac<float>& m, const MultigridPlan& plan, const MultigridOptions& options)
    : reference(m), product_(options.product), smoothing_steps_(options.smoothing_steps) {
  GridPtr grid = std::make_shared<Grid>(m.state().source.lattice(), Coordinates{1, 1, 1, 1});
  int colours = 0;
  for (const MultigridLevel& level : plan.levels) {
    const Blocking blocking(grid, level.block);
    grid = blocking.coarse;
    const int n = level.vectors;
    levels_.push_back({Basis(blocking, colours, n, colours == 0 ? cycle_precision() : Precision::f32),
                       Stencil(grid, n, Precision::f32), level.mu_factor,
                       Matrices(grid, operator_shape(n, 1, Precision::f32), "coarse site term", Lifetime::own),
                       Stencil(grid, n, cycle_precision())});
    colours = n;
  }
  if (!Replica::pays(*grid, levels_.back().inverted.links)) return;
  const Replica replica(*grid);
  agree(grid->lattice.communicator(), [&] {
    replicated_.emplace(Replicated{replica, Stencil(replica.grid(), colours, cycle_precision())});
  });
}

Matrices Hierarchy::coarse_vectors(int l, int batch, Lifetime lifetime) const {
  return {basis(l).coarse, vector_shape(basis(l).v.colours, batch, Precision::f32), "coarse vectors", lifetime};
}

void Hierarchy::coarsen(int l) {
  const Region region("multigrid::coarsen");
  CoarseLevel& level = levels_[l];
  level.shift.reset();
  if (l > 0) return coarsen_stencil(level.m, levels_[l - 1].m, level.p, {.product = product_});
  coarsen_dirac(level.m, reference.state(), level.p, {.product = product_});
  version_ = reference.state().source.data().version();
}

Precision Hierarchy::spinor_precision(const CloverDirac<float>& m) {
  return cycle_precision() == Precision::fixed16 && m.in_fixed16() != nullptr ? Precision::fixed16 : Precision::f32;
}

Stage<Field> Hierarchy::fine_stage(const CloverDirac<float>& m, Adjoint adjoint) {
  Stage<Field> stage = spinor_precision(m) == Precision::f32
                           ? stage_of(m, adjoint, smoothing_steps_)
                           : stage_of(*m.state().lowered<Fixed16>(), adjoint, smoothing_steps_);
  // M^dagger is gamma_5 M gamma_5 at the opposite mu.
  const double sign = adjoint == Adjoint::yes ? -1 : 1;
  DiracParameters mass = m.parameters();
  mass.mu *= sign;
  const double ratio = reference.parameters().kappa / mass.kappa;
  stage.coarse_correction = [this, mass, sign, ratio](Field& x, const Field& b) {
    correct(0, x, b, mass, {1, sign}, {ratio, sign * ratio});
  };
  return stage;
}

Stage<Matrices> Hierarchy::coarse_stage(int l, const DiracParameters& mass) {
  CoarseLevel& level = levels_[l];
  const double kappa = reference.parameters().kappa;
  const Scalar shift(kappa / mass.kappa - 1, 2 * kappa * (level.mu_factor * mass.mu - reference.parameters().mu));
  if (level.shift != shift) {
    level.shift.reset();
    shift_site_term(level.shifted, level.m.site, shift);
    detail::precondition(level.inverted, {level.shifted, level.m.links}, product_);
    if (replicated_ && l + 1 == depth()) {
      set_bytes(replicated_->inverted.site, replicated_->replica.gather(level.inverted.site));
      set_bytes(replicated_->inverted.links, replicated_->replica.gather(level.inverted.links));
    }
    level.shift = shift;
  }
  Stage<Matrices> stage = stage_of(level.inverted, product_);
  stage.site_term = on_sites(level.shifted, product_);
  stage.coarse_correction = [this, l, mass](Matrices& x, const Matrices& b) {
    correct(l + 1, x, b, mass, {1, 1}, {1, 1});
  };
  return stage;
}

void Hierarchy::solve_coarsest(Matrices& x, const Matrices& b, const Stage<Matrices>& stage) const {
  const auto solve = [](const Stage<Matrices>& on, Matrices& solution, const Matrices& source) {
    on.solve_on_all_sites(solution, source,
                          [&](Matrices& out, const Matrices& in) { on.solve_directly(out, in, coarse_tolerance); });
  };
  if (!replicated_) return solve(stage, x, b);
  const Replica& replica = replicated_->replica;
  const std::span<const std::byte> gathered = replica.gather(b);
  agree(b.grid->lattice.communicator(), [&] {  // one rank alone may run out of memory
    const Matrices source(replica.grid(), b, "coarse vectors", Lifetime::scratch);
    Matrices solution = scratch_on(source, Parity::both);
    set_bytes(source, gathered);
    solve(stage_of(replicated_->inverted, product_), solution, source);
    replica.take_own(x, solution);
  });
}

template <class Vector>
void Hierarchy::correct(int l, Vector& x, const Vector& b, const DiracParameters& mass, const Chiral& before,
                        const Chiral& after) {
  const Matrices source = coarse_vectors(l, batch_of(b));
  Matrices solution = coarse_vectors(l, batch_of(b));
  restrict_field(source, basis(l), b, before);
  const Stage<Matrices> stage = coarse_stage(l, mass);
  if (l + 1 == depth()) {
    solve_coarsest(solution, source, stage);
  } else {
    stage.solve_on_all_sites(
        solution, source, [&](Matrices& out, const Matrices& in) { stage.solve_by_cycles(out, in, coarse_tolerance); });
  }
  prolong_field(x, basis(l), solution, after);
}

void Hierarchy::precondition(Field& out, const Field& in, const CloverDirac<float>& m, Adjoint adjoint) {
  const Stage<Field> stage = fine_stage(m, adjoint);
  const Region region("multigrid::cycle");
  const auto cycle = [&](Field& x, const Field& b) { stage.cycle(x, b); };
  const EvenOdd form = m.parameters().even_odd;
  for_groups(batch_of(in), [&](int first, int count) {
    Field b = scratch_like(members_of(in, first, count), spinor_precision(m));
    Field x = scratch_like(b);
    copy(b, members_of(in, first, count));
    if (form == EvenOdd::none) {
      stage.solve_on_all_sites(x, b, cycle);
    } else {
      // The asymmetric form is T D. The adjoint of the symmetric one is T D T^-1, in the terms of M^dagger.
      const bool similar = form == EvenOdd::symmetric && adjoint == Adjoint::yes;
      if (similar || form == EvenOdd::asymmetric) stage.site_inverse(b, b);
      cycle(x, b);
      if (similar) stage.site_term(x, x);
    }
    Field result = members_of(out, first, count);
    copy(result, x);
  });
}

}  // namespace trefoil::detail
