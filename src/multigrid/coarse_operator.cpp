#include "trefoil/multigrid/coarse_operator.hpp"

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "multigrid/checks.hpp"
#include "multigrid/coarsen.hpp"
#include "multigrid/vectors.hpp"

namespace trefoil {
namespace detail {

/// An operator, and what is derived from it when asked for.
struct CoarseState {
  CoarseState(Stencil stencil, TileProduct tiles) : m(std::move(stencil)), product(tiles) {}

  /// M or its adjoint.
  const Stencil& plain(Adjoint adjoint) {
    return adjoint == Adjoint::no ? m : derive(0, [&](const Stencil& to) { set_adjoint(to, m); });
  }

  /// X^-1 and X^-1 Y of that.
  const Stencil& inverted(Adjoint adjoint) {
    return derive(adjoint == Adjoint::no ? 1 : 2,
                  [&](const Stencil& to) { precondition(to, plain(adjoint), product); });
  }

  /// To be called when `m` changes.
  void reset(const CoarseProperties& given) {
    properties = given;
    valid_ = {};
  }

  Stencil m;
  TileProduct product;
  CoarseProperties properties;

 private:
  template <class Make>
  const Stencil& derive(int kind, const Make& make) {
    if (!derived_[kind]) derived_[kind] = std::make_unique<Stencil>(m.site.grid, m.site.colours, m.links.precision);
    if (!valid_[kind]) make(*derived_[kind]);
    valid_[kind] = true;
    return *derived_[kind];
  }

  std::array<std::unique_ptr<Stencil>, 3> derived_;
  std::array<bool, 3> valid_{};
};

}  // namespace detail

using namespace detail;

namespace {

void require_fields(std::string_view user, const CoarseState& state, const Matrices& out, const Matrices& in) {
  require_on(user, in, *state.m.site.grid, state.m.site.colours);
  require_alike(user, out, in);
  if (overlap(out, in)) fail("{}: the input and the output share storage", user);
}

/// The forward links of each site, followed by zeros in the place of the backward ones.
std::vector<Scalar> with_room(std::span<const Scalar> forward, const Matrices& links) {
  const std::size_t per_site = std::size_t{16} * links.colours * links.colours;
  const auto sites = static_cast<std::size_t>(links.grid->box.volume);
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
void coarsen_into(CoarseState& to, const CoarseProperties& fine, const Basis& p, const CoarsenOptions& options,
                  const Galerkin& galerkin) {
  agree(p.fine->lattice.communicator(), [&] {
    require_on("coarsen", to.m.site, *p.coarse, p.v.colours);
    require_product(options.product);
    require_finite("mass_shift", options.mass_shift);
    require_finite("mu_factor", options.mu_factor);
  });
  const bool hermitian = fine.gamma5_hermitian && !options.preconditioned;
  to.reset(to.properties);  // in case of an error half-way
  galerkin(Coarsening{options.preconditioned, options.both_directions || !hermitian, options.product});
  shift_site_term(to.m.site, to.m.site, 2 * fine.kappa * Scalar(options.mass_shift, fine.mu * (options.mu_factor - 1)));
  to.reset({fine.kappa, fine.mu * options.mu_factor, hermitian});
}

}  // namespace

template <FieldStorage Stored>
CoarseOperator<Stored>::CoarseOperator(const CoarseLattice& lattice, int colours, TileProduct product) {
  const GridPtr& grid = lattice.blocking().coarse;
  agree(grid->lattice.communicator(), [&] {
    require_colours(colours);
    require_product(product);
  });
  state_ = std::make_shared<CoarseState>(Stencil(grid, colours, precision_of<Stored>), product);
  set_zero(state_->m.site);
  set_zero(state_->m.links);
}

template <FieldStorage Stored>
int CoarseOperator<Stored>::colours() const {
  return state_->m.site.colours;
}

template <FieldStorage Stored>
const CoarseProperties& CoarseOperator<Stored>::properties() const {
  return state_->properties;
}

template <FieldStorage Stored>
void CoarseOperator<Stored>::upload(std::span<const Scalar> site_term, std::span<const Scalar> links,
                                    const CoarseProperties& properties) {
  const Matrices& old = state_->m.links;
  std::vector<Scalar> all;
  agree(old.grid->lattice.communicator(), [&] {
    require_finite("kappa", properties.kappa);
    require_finite("mu", properties.mu);
    if (properties.gamma5_hermitian) links = all = with_room(links, old);
  });
  const Stencil fresh(old.grid, old.colours, old.precision);
  detail::upload(fresh.site, site_term);
  fill_rounded(fresh.links, [&](const Matrices& wide) {
    detail::upload(wide, links);
    if (properties.gamma5_hermitian) mirror_links(wide);
  });
  state_->m = fresh;
  state_->reset(properties);
}

template <FieldStorage Stored>
std::vector<Scalar> CoarseOperator<Stored>::download(CoarsePart part) const {
  const bool plain = part == CoarsePart::site_term || part == CoarsePart::links;
  const Stencil& m = plain ? state_->m : state_->inverted(Adjoint::no);
  return detail::download(part == CoarsePart::site_term || part == CoarsePart::site_inverse ? m.site : m.links);
}

template <FieldStorage Stored>
void CoarseOperator<Stored>::apply(Vector& out, const Vector& in, Adjoint adjoint) const {
  require_fields("apply", *state_, out.data(), in.data());
  require_all_sites("apply", in.parity());
  const Stencil& m = state_->plain(adjoint);
  apply_stencil(out.data(), in.data(), {&m.site, &m.links}, state_->product);
}

template <FieldStorage Stored>
void CoarseOperator<Stored>::apply_site_inverse(Vector& out, const Vector& in, Adjoint adjoint) const {
  require_fields("apply_site_inverse", *state_, out.data(), in.data());
  apply_stencil(out.data(), in.data(), {&state_->inverted(adjoint).site}, state_->product);
}

template <FieldStorage Stored>
void CoarseOperator<Stored>::apply_preconditioned(Vector& out, const Vector& in, Adjoint adjoint) const {
  require_fields("apply_preconditioned", *state_, out.data(), in.data());
  require_all_sites("apply_preconditioned", in.parity());
  if (adjoint == Adjoint::no) {
    const Stencil& hat = state_->inverted(adjoint);
    return apply_stencil(out.data(), in.data(), {nullptr, &hat.links, 1, &in.data()}, state_->product);
  }
  Vector divided(scratch_on(in.data(), Parity::both));
  apply_site_inverse(divided, in, adjoint);
  apply_stencil(out.data(), divided.data(), {nullptr, &state_->plain(adjoint).links, 1, &in.data()}, state_->product);
}

template <FieldStorage Stored>
void CoarseOperator<Stored>::apply_schur(Vector& out, const Vector& in, Adjoint adjoint) const {
  require_fields("apply_schur", *state_, out.data(), in.data());
  const Grid& grid = *in.data().grid;
  if (!grid.is_checkerboard()) fail("apply_schur: it needs even extents, not {}", to_text(grid.extents));
  if (in.parity() == Parity::both) fail("apply_schur: it needs fields on one parity");
  const Stencil& hat = state_->inverted(adjoint);
  const Matrices other = scratch_on(in.data(), opposite(in.parity()));
  // The adjoint is 1 - Y^dagger X^-dagger Y^dagger X^-dagger.
  const bool dagger = adjoint == Adjoint::yes;
  if (dagger) apply_site_inverse(out, in, adjoint);
  apply_stencil(other, (dagger ? out : in).data(), {nullptr, &hat.links}, state_->product);
  const Matrices& links = dagger ? state_->plain(adjoint).links : hat.links;
  apply_stencil(out.data(), other, {nullptr, &links, -1, &in.data()}, state_->product);
}

template <FieldStorage Stored>
void coarsen(CoarseOperator<Stored>& coarse, const CloverDirac<typename Transfer<Stored>::Real>& m,
             const Transfer<Stored>& p, const CoarsenOptions& options) {
  const Basis& basis = p.basis();
  if (basis.fine_colours != 0) fail("coarsen: the transfer is one for coarse fields, not for spinors");
  if (m.state().source.lattice() != basis.fine->lattice) fail("coarsen: the arguments come from different lattices");
  coarsen_into(coarse.state(), {m.parameters().kappa, m.parameters().mu, true}, basis, options,
               [&](const Coarsening& how) { coarsen_dirac(coarse.state().m, m.state(), basis, how); });
}

template <FieldStorage Stored>
void coarsen(CoarseOperator<Stored>& coarse, const CoarseOperator<Stored>& m, const Transfer<Stored>& p,
             const CoarsenOptions& options) {
  const Basis& basis = p.basis();
  CoarseState& fine = m.state();
  if (basis.fine_colours == 0) fail("coarsen: the transfer is one for spinors, not for coarse fields");
  if (&fine == &coarse.state()) fail("coarsen: the input and the output are one operator");
  require_on("coarsen", fine.m.site, *basis.fine, basis.fine_colours);
  coarsen_into(coarse.state(), fine.properties, basis, options, [&](const Coarsening& how) {
    coarsen_stencil(coarse.state().m, how.preconditioned ? fine.inverted(Adjoint::no) : fine.m, basis, how);
  });
}

#define TREFOIL_INSTANTIATE(Stored, Real)                                                                \
  template class CoarseOperator<Stored>;                                                                 \
  template void coarsen(CoarseOperator<Stored>&, const CloverDirac<Real>&, const Transfer<Stored>&,      \
                        const CoarsenOptions&);                                                          \
  template void coarsen(CoarseOperator<Stored>&, const CoarseOperator<Stored>&, const Transfer<Stored>&, \
                        const CoarsenOptions&);
TREFOIL_INSTANTIATE(double, double)
TREFOIL_INSTANTIATE(float, float)
TREFOIL_INSTANTIATE(Fixed16, float)
#undef TREFOIL_INSTANTIATE

}  // namespace trefoil
