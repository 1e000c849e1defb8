#include "trefoil/coarse/coarse_operator.hpp"

#include "coarse/coarse_dirac.hpp"
#include "coarse/coarsen.hpp"
#include "core/collective.hpp"
#include "core/fail.hpp"
#include "dense/dense.hpp"
#include "solver/system.hpp"

namespace trefoil {

using namespace detail;

namespace {

void require_vectors_of(std::string_view user, const CoarseDirac& m, const Field& out, const Field& in) {
  require_on(user, in, grid_of(m.m.site), colours_of(m.m.site));
  require_same_sites(user, out, in);
}

void require_fields(std::string_view user, const CoarseDirac& m, const Field& out, const Field& in) {
  require_vectors_of(user, m, out, in);
  if (overlap(out, in)) fail("{}: the input and the output share storage", user);
}

/// The forward links of each site, followed by zeros in the place of the backward ones.
std::vector<Scalar> with_room(std::span<const Scalar> forward, const Field& links) {
  const std::size_t per_site = std::size_t{16} * colours_of(links) * colours_of(links);
  const auto sites = static_cast<std::size_t>(grid_of(links).box.volume);
  if (forward.size() != per_site * sites) {
    fail("upload: {} complex numbers were given, but the forward links hold {}", forward.size(), per_site * sites);
  }
  std::vector<Scalar> all(2 * forward.size());
  for (std::size_t site = 0; site < sites; ++site) {
    std::copy_n(&forward[site * per_site], per_site, &all[2 * site * per_site]);
  }
  return all;
}

/// Checks the arguments, lets `galerkin` compute the product, and shifts it.
template <class Galerkin>
void coarsen_into(CoarseDirac& to, const CoarseProperties& fine, const Basis& p, const CoarsenOptions& options,
                  const Galerkin& galerkin) {
  agree(p.fine->lattice.communicator(), [&] {
    require_on("coarsen", to.m.site, *p.coarse, colours_of(p.v));
    require_product(options.product);
    require_finite("mass_shift", options.mass_shift);
    require_finite("mu_factor", options.mu_factor);
  });
  const bool hermitian = fine.gamma5_hermitian && !options.preconditioned;
  to.reset();
  galerkin(Coarsening{options.preconditioned, options.both_directions || !hermitian, options.product});
  shift_site_term(to.m.site, 2 * fine.kappa * Scalar(options.mass_shift, fine.mu * (options.mu_factor - 1)));
  to.properties = {fine.kappa, fine.mu * options.mu_factor, hermitian};
}

}  // namespace

template <FieldStorage Stored>
CoarseOperator<Stored>::CoarseOperator(const CoarseLattice& lattice, int colours, TileProduct product) {
  const GridPtr& grid = lattice.blocking().coarse;
  agree(grid->lattice.communicator(), [&] {
    require_colours(colours);
    require_product(product);
  });
  state_ =
      std::make_shared<CoarseDirac>(Stencil::on(grid, colours, precision_of<Stored>), precision_of<Stored>, product);
  set_zero(state_->m.site);
  set_zero(state_->m.links);
}

template <FieldStorage Stored>
int CoarseOperator<Stored>::colours() const {
  return colours_of(state_->m.site);
}

template <FieldStorage Stored>
const CoarseProperties& CoarseOperator<Stored>::properties() const {
  return state_->properties;
}

template <FieldStorage Stored>
OperatorPtr CoarseOperator<Stored>::builtin() const {
  return state_;
}

template <FieldStorage Stored>
void CoarseOperator<Stored>::upload(std::span<const Scalar> site_term, std::span<const Scalar> links,
                                    const CoarseProperties& properties) {
  Stencil& m = state_->m;
  std::vector<Scalar> all;
  agree(m.site.lattice().communicator(), [&] {
    require_finite("kappa", properties.kappa);
    require_finite("mu", properties.mu);
    if (properties.gamma5_hermitian) links = all = with_room(links, m.links);
  });
  Field x = scratch_like(m.site);  // so that links that are refused change nothing
  x.upload(site_term);
  fill_rounded(m.links, [&](Field& wide) {
    wide.upload(links);
    if (properties.gamma5_hermitian) mirror_links(wide);
  });
  copy(m.site, x);
  state_->reset();
  state_->properties = properties;
}

template <FieldStorage Stored>
std::vector<Scalar> CoarseOperator<Stored>::download(CoarsePart part) const {
  const bool plain = part == CoarsePart::site_term || part == CoarsePart::links;
  const Stencil& m = plain ? state_->m : state_->inverted(Adjoint::no);
  return (part == CoarsePart::site_term || part == CoarsePart::site_inverse ? m.site : m.links).download();
}

template <FieldStorage Stored>
void CoarseOperator<Stored>::apply(Vector& out, const Vector& in, Adjoint adjoint) const {
  require_fields("apply", *state_, out, in);
  require_all_sites("apply", in);
  state_->apply(out, in, adjoint);
}

template <FieldStorage Stored>
void CoarseOperator<Stored>::apply_site_inverse(Vector& out, const Vector& in, Adjoint adjoint) const {
  require_fields("apply_site_inverse", *state_, out, in);
  state_->apply_site_inverse(out, in, adjoint);
}

template <FieldStorage Stored>
void CoarseOperator<Stored>::apply_preconditioned(Vector& out, const Vector& in, Adjoint adjoint) const {
  require_fields("apply_preconditioned", *state_, out, in);
  require_all_sites("apply_preconditioned", in);
  state_->schur(Parity::both).apply(out, in, adjoint);
}

template <FieldStorage Stored>
void CoarseOperator<Stored>::apply_schur(Vector& out, const Vector& in, Adjoint adjoint) const {
  require_fields("apply_schur", *state_, out, in);
  const Grid& grid = grid_of(in);
  if (!grid.is_checkerboard()) fail("apply_schur: it needs even extents, not {}", to_text(grid.extents));
  if (in.parity() == Parity::both) fail("apply_schur: it needs fields on one parity");
  state_->schur(in.parity()).apply(out, in, adjoint);
}

template <FieldStorage Stored>
SolverReport solve(typename CoarseOperator<Stored>::Vector& x, const CoarseOperator<Stored>& m,
                   const typename CoarseOperator<Stored>::Vector& b, const SolverOptions& options) {
  require_vectors_of("solve", m.state(), x, b);
  require_all_sites("solve", b);
  if (options.multigrid != nullptr || options.preconditioner != nullptr) {
    fail("solve: a coarse operator takes no multigrid and no preconditioner");
  }
  SolverOptions used = options;
  used.stop = Stop::whole_lattice;
  return solve_system(x, {m.builtin()}, b, used);
}

template <FieldStorage Stored>
void coarsen(CoarseOperator<Stored>& coarse, const CloverDirac<typename Transfer<Stored>::Real>& m,
             const Transfer<Stored>& p, const CoarsenOptions& options) {
  const Basis& basis = p.basis();
  if (basis.fine_colours != 0) fail("coarsen: the transfer is one for coarse fields, not for spinors");
  if (m.state().source.lattice() != basis.fine->lattice) fail("coarsen: the arguments come from different lattices");
  const Call call(basis.fine->lattice);
  coarsen_into(coarse.state(), {m.parameters().kappa, m.parameters().mu, true}, basis, options,
               [&](const Coarsening& how) { coarsen_dirac(coarse.state().m, m.state(), basis, how); });
}

template <FieldStorage Stored>
void coarsen(CoarseOperator<Stored>& coarse, const CoarseOperator<Stored>& m, const Transfer<Stored>& p,
             const CoarsenOptions& options) {
  const Basis& basis = p.basis();
  CoarseDirac& fine = m.state();
  if (basis.fine_colours == 0) fail("coarsen: the transfer is one for spinors, not for coarse fields");
  if (&fine == &coarse.state()) fail("coarsen: the input and the output are one operator");
  require_on("coarsen", fine.m.site, *basis.fine, basis.fine_colours);
  coarsen_into(coarse.state(), fine.properties, basis, options, [&](const Coarsening& how) {
    coarsen_stencil(coarse.state().m, how.preconditioned ? fine.inverted(Adjoint::no) : fine.m, basis, how);
  });
}

#define TREFOIL_INSTANTIATE(Stored, Real)                                                                  \
  template class CoarseOperator<Stored>;                                                                   \
  template SolverReport solve(CoarseField<Real>&, const CoarseOperator<Stored>&, const CoarseField<Real>&, \
                              const SolverOptions&);                                                       \
  template void coarsen(CoarseOperator<Stored>&, const CloverDirac<Real>&, const Transfer<Stored>&,        \
                        const CoarsenOptions&);                                                            \
  template void coarsen(CoarseOperator<Stored>&, const CoarseOperator<Stored>&, const Transfer<Stored>&,   \
                        const CoarsenOptions&);
TREFOIL_INSTANTIATE(double, double)
TREFOIL_INSTANTIATE(float, float)
TREFOIL_INSTANTIATE(Fixed16, float)
#undef TREFOIL_INSTANTIATE

}  // namespace trefoil
