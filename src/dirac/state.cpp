#include "dirac/state.hpp"

#include <numbers>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "dirac/kernels.hpp"
#include "trefoil/gauge/field_strength.hpp"

namespace trefoil::detail {
namespace {

const DiracParameters& checked(const Lattice& lattice, const DiracParameters& p) {
  agree(lattice.communicator(), [&] {
    require_finite("kappa", p.kappa);
    require_finite("csw", p.csw);
    require_finite("mu", p.mu);
    for (const double theta : p.theta) require_finite("theta", theta);
    if (p.even_odd != EvenOdd::none && p.parity == Parity::both) fail("a Schur form needs the parity even or odd");
  });
  return p;
}

template <class Real>
BoundaryPhases<Real> boundary_phases(const RankGrid& grid, const std::array<double, 4>& theta) {
  BoundaryPhases<Real> phases{};
  for (int mu = 0; mu < 4; ++mu) {
    const double turn = std::remainder(theta[mu], 2.0);
    if (turn == 0) continue;
    const double sine = std::abs(turn) == 1 ? 0 : std::sin(std::numbers::pi * turn);
    phases.phase[mu] = {static_cast<Real>(std::cos(std::numbers::pi * turn)), static_cast<Real>(sine)};
    if (grid.position[mu] == 0) phases.lower |= 1 << mu;
    if (grid.position[mu] == grid.ranks[mu] - 1) phases.upper |= 1 << mu;
  }
  return phases;
}

}  // namespace

template <class Real>
DiracState<Real>::DiracState(const GaugeField<Real>& u, const DiracParameters& given)
    : links(share(u)),
      parameters(checked(u.lattice(), given)),
      phases(boundary_phases<Real>(u.lattice().state().grid, given.theta)) {
  reading(links, 1, "the Dirac operator");
  if (parameters.csw == 0) return;
  std::weak_ptr<void>& known = links.data().half[0]->clover;
  clover_ = std::static_pointer_cast<SharedClover>(known.lock());
  if (!clover_) known = clover_ = std::make_shared<SharedClover>(SharedClover{CloverField<Real>(u.lattice())});
}

template <class Real>
SiteTermData DiracState<Real>::site_term(Adjoint adjoint) {
  SiteTermData term{
      {}, {}, -parameters.kappa * parameters.csw, 2 * parameters.kappa * parameters.mu, adjoint == Adjoint::yes};
  if (!clover_) return term;
  if (clover_->version != links.data().version()) {
    clover_term(clover_->k, links, -1);
    clover_->version = links.data().version();
  }
  term.clover = reading(clover_->k);
  return term;
}

template <class Real>
void DiracState<Real>::invert(int parity) {
  Inverted& inverted = inverted_[parity];
  if (inverted.version == links.data().version()) return;
  const Lattice& lattice = links.lattice();
  const auto sites = static_cast<Parity>(parity);
  const SiteTermData term = site_term();
  if (!clover_) {
    inverted.log_det = 3 * static_cast<double>(lattice.volume()) * std::log1p(term.twist * term.twist);
    return;
  }
  inverted.log_det = sum_log_det<Real>(lattice, sites, term);
  if (!std::isfinite(inverted.log_det)) {
    fail("the clover term is singular at site {} (kappa {}, csw {}, mu {})",
         to_text(coordinates_of(singular_site<Real>(lattice, sites, term), lattice.extents())), parameters.kappa,
         parameters.csw, parameters.mu);
  }
  if (parameters.inverse == CloverInverse::stored) {
    const Shape shape{{Item::chiral_matrix, precision_of<Real>}, 2, sites};
    if (!inverted.stored) inverted.stored.emplace(make_storage(lattice, shape, Lifetime::own));
    store_inverse<Real>(*inverted.stored, term);
  }
  inverted.version = links.data().version();
}

template <class Real>
SiteTermData DiracState<Real>::invertible_site_term(Parity parity, Adjoint adjoint) {
  SiteTermData term = site_term(adjoint);
  for (int p = 0; p < 2; ++p) {
    if (!holds(parity, p)) continue;
    invert(p);
    if (!inverted_[p].stored) continue;
    const Location stored = reading(*inverted_[p].stored);
    term.inverse.part_bytes = stored.part_bytes;
    (p == 0 ? term.inverse.even : term.inverse.odd) = stored.begin(p, 0);
  }
  return term;
}

template <class Real>
double DiracState<Real>::log_det(Parity parity) {
  invertible_site_term(parity);
  return (holds(parity, 0) ? inverted_[0].log_det : 0) + (holds(parity, 1) ? inverted_[1].log_det : 0);
}

template class DiracState<double>;
template class DiracState<float>;

}  // namespace trefoil::detail
