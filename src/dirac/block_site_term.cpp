#include "dirac/block_site_term.hpp"

#include "core/fail.hpp"
#include "dirac/kernels.hpp"

namespace trefoil::detail {

SiteTermData BlockSiteTerm::blocks(Adjoint adjoint) {
  SiteTermData term = hermitian_part();
  term.shift = shift_;
  term.twist = 2 * p_.kappa * p_.mu;
  term.adjoint = adjoint == Adjoint::yes;
  return term;
}

SiteTermData BlockSiteTerm::invertible_blocks(Parity sites, Adjoint adjoint) {
  SiteTermData term = blocks(adjoint);
  for (int parity = 0; parity < 2; ++parity) {
    if (!holds(sites, parity)) continue;
    const std::optional<Field>& stored = inverted(parity).stored;
    if (!stored) continue;
    std::byte* even = term.inverse.even;
    term.inverse = reading(*stored);
    if (parity == 1) term.inverse.even = even;
  }
  return term;
}

double BlockSiteTerm::log_det(Parity sites) {
  const double even = holds(sites, 0) ? inverted(0).log_det : 0;
  return even + (holds(sites, 1) ? inverted(1).log_det : 0);
}

double BlockSiteTerm::log_det_without_clover(const SiteTermData& term) const {
  const Lattice& lattice = links_.lattice();
  const Boundary& boundary = boundary_of(lattice);
  double sum = 0;
  for (int slice = 0; slice < lattice.extents()[3]; ++slice) {
    const int t = slice - lattice.origin()[3];
    if (!boundary.has_quarks(t)) continue;
    const double shift = term.shift + (t == boundary.end(0) + 1 ? term.edges.shift[0] : 0) +
                         (t == boundary.end(1) - 1 ? term.edges.shift[1] : 0);
    sum += std::log1p(shift * (2 + shift) + term.twist * term.twist);
  }
  if (!std::isfinite(sum)) fail("the site term is singular (kappa {}, mu {})", p_.kappa, p_.mu);
  return 3 * static_cast<double>(lattice.volume()) / lattice.extents()[3] * sum;
}

const BlockSiteTerm::Inverted& BlockSiteTerm::inverted(int parity) {
  Inverted& known = inverted_[parity];
  const std::uint64_t version = links_.data().version();
  if (known.version == version) return known;
  const Lattice& lattice = links_.lattice();
  const SiteTermData term = blocks(Adjoint::no);
  if (term.clover.is_null()) {
    known.log_det = log_det_without_clover(term);
    known.version = version;
    return known;
  }

  const auto sites = static_cast<Parity>(parity);
  known.log_det = sum_log_det(lattice, sites, term);
  if (!std::isfinite(known.log_det)) {
    fail("the clover term is singular at site {} (kappa {}, csw {}, mu {})",
         to_text(coordinates_of(singular_site(lattice, sites, term), lattice.extents())), p_.kappa, p_.csw, p_.mu);
  }
  if (p_.inverse == CloverInverse::stored) {
    const Shape shape{{Item::chiral_matrix, computed(precision_)}, 2, sites};
    if (!known.stored) known.stored.emplace(make_storage(lattice, shape, Lifetime::own));
    store_inverse(*known.stored, term);
  }
  known.version = version;
  return known;
}

}  // namespace trefoil::detail
