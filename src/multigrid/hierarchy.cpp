#include "multigrid/hierarchy.hpp"

#include "core/collective.hpp"
#include "exec/region.hpp"
#include "field/host_copy.hpp"
#include "field/time_slices.hpp"
#include "field/vectors.hpp"

namespace trefoil::detail {
namespace {

/// The smoother is for the high modes, which hardly feel the mass. With one operator, the batch shares its links, and
/// without a twist, T is Hermitian and takes half the work to invert.
Dirac& smoothed_operator(const DiracFamily& family) {
  Dirac& first = *family.members[0];
  const DiracParameters& p = first.parameters;
  if (2 * std::abs(p.kappa) * (std::abs(p.mu) + std::abs(p.schur_mu)) > 0.05) return first;
  for (const std::shared_ptr<Dirac>& member : family.members) {
    Dirac& m = member->base() != nullptr ? *member->base() : *member;
    if (m.parameters.kappa == p.kappa && m.parameters.mu == 0 && m.parameters.schur_mu == 0) return m;
  }
  return first;
}

/// On many GPUs, the sums and the deeper levels of a cycle cost more than its stencils, so fewer and longer cycles pay.
int coarse_smoothing_steps(int l, const Lattice& lattice) {
  if (Device::is_host() || product(lattice.state().grid.seeming_ranks()) == 1) return 2;
  return l == 0 ? 4 : 8;
}

/// A large batch shares the coarse stencils, which makes a better coarse solution worth its price.
double coarse_tolerance(const Field& b) { return batch_of(b) > 4 ? 0.125 : 0.25; }

CoarseDirac for_cycles(Stencil stencil, TileProduct product) {
  return {std::move(stencil), cycle_precision(), product, /*may_be_rough=*/true};
}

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
                       std::move(stencil), level.mu_factor, for_cycles(std::move(shifted), product_)});
    colours = level.vectors;
  }
  if (!Replica::pays(*grid, operator_shape(colours, ways, cycle_precision()))) return;
  const Replica replica(*grid);
  agree(grid->lattice.communicator(), [&] {
    replicated_.emplace(
        Replicated{replica, for_cycles(Stencil::on(replica.grid(), colours, Precision::f32), product_)});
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

std::shared_ptr<DiracFamily> Hierarchy::in_cycle_precision(const DiracFamily& m) {
  const std::shared_ptr<DiracFamily> narrow = m.in_precision(cycle_precision());
  return narrow ? narrow : m.in_precision(Precision::f32);
}

Stage Hierarchy::fine_stage(DiracFamily& narrow, Adjoint adjoint, double over_correction) {
  // M^dagger is gamma_5 M gamma_5 at the opposite mu.
  const double sign = adjoint == Adjoint::yes ? -1 : 1;
  Masses masses;
  for (const std::shared_ptr<Dirac>& m : narrow.members) {
    // The vectors of the first level have about half their weight on the parity that schur_mu twists.
    masses.push_back({m->parameters.kappa, sign * (m->parameters.mu + m->parameters.schur_mu / 2)});
  }
  return {narrow.schur().symmetric(adjoint), smoothing_steps_,
          [this, masses, sign, factor = std::sqrt(over_correction)](Field& x, const Field& b) {
            correct(0, x, b, masses, {factor, sign * factor});  // on the way down, and again on the way up
          }};
}

Stage Hierarchy::coarse_stage(int l, const Masses& masses) {
  CoarseLevel& level = levels_[l];
  const bool replicated = replicated_ && l + 1 == depth();
  CoarseDirac& m = replicated ? replicated_->shifted : level.shifted;
  const auto shift_of = [&](const Mass& mass) {
    return mass_shift(reference->parameters, mass.kappa, level.mu_factor * mass.mu);
  };
  const Scalar shift = shift_of(std::ranges::min(
      masses, {}, [](const Mass& mass) { return std::pair(-std::abs(mass.kappa), std::abs(mass.mu)); }));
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
  Stage stage{m.schur(level.p.coarse->is_checkerboard() ? Parity::even : Parity::both),
              coarse_smoothing_steps(l, level.p.coarse->lattice), [this, l, masses](Field& x, const Field& b) {
                correct(l + 1, x, b, masses, {1, 1});
              }};
  if (masses.size() == 1) return stage;
  std::vector<Scalar> rest;
  for (const Mass& mass : masses) rest.push_back(shift_of(mass) - shift);
  stage.shifted = [&m, rest](Field& out, const Field& in, double factor, const Field* addend) {
    m.apply_shifted_complement(out, in, factor, addend, rest);
  };
  return stage;
}

void Hierarchy::solve_coarsest(Field& x, const Field& b, const Stage& stage) const {
  const auto solve = [&](Field& out, const Field& in) { stage.solve_directly(out, in, coarse_tolerance(in)); };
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

// The levels are those of the reference's kappa, and so of M times the ratio of the kappas.
void Hierarchy::correct(int l, Field& x, const Field& b, const Masses& masses, const Chiral& chiral) {
  Field source = coarse_vectors(l, batch_of(b));
  Field solution = scratch_like(source);
  restrict_field(source, basis(l), b, chiral);
  std::vector<Scalar> ratios;
  for (const Mass& mass : masses) ratios.emplace_back(l == 0 ? reference->parameters.kappa / mass.kappa : 1);
  const double common = masses.size() == 1 ? ratios[0].real() : 1;
  if (l == 0 && masses.size() > 1) apply_shifts(source, source, ratios);
  const Stage stage = coarse_stage(l, masses);
  if (l + 1 == depth()) {
    solve_coarsest(solution, source, stage);
  } else {
    stage.d.solve_on_all_sites(
        solution, source, [&](Field& out, const Field& in) { stage.solve_by_cycles(out, in, coarse_tolerance(in)); });
  }
  prolong_field(x, basis(l), solution, {common * chiral[0], common * chiral[1]});
}

void Hierarchy::precondition(Field& out, const Field& in, DiracFamily& narrow, Adjoint adjoint, Smoother& smoother) {
  const Stage stage = fine_stage(narrow, adjoint, smoother.over_correction());
  const Schur smoothed = smoothed_operator(narrow).schur().symmetric(adjoint);
  const Region region("multigrid::cycle");
  for_groups(batch_of(in), [&](int first, int count) {
    Field result = members_of(out, first, count);
    Field b = scratch_like(result, narrow.precision());
    copy(b, members_of(in, first, count));
    narrow.schur().invert(result, b, adjoint, [&](Field& solution, const Field& source, const Field* tb) {
      stage.cycle(solution, source, tb, smoother, smoothed);
    });
    confine_quarks(result);
  });
}

}  // namespace trefoil::detail
