#include "dirac/state.hpp"

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "dirac/kernels.hpp"
#include "gauge/folded_boundary.hpp"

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

/// The format nearest to that of the links for which a hop is compiled.
Item compiled_item(const Field& links, Precision precision) {
  const Item kept = precision == Precision::fixed16 ? Item::link8 : Item::link18;
  return links.data().format.item == kept ? kept : Item::link12;
}

}  // namespace

template <class Stored>
DiracState<Stored>::DiracState(const Field& u, const DiracParameters& given, std::optional<Item> link_item)
    : source(share(u)),
      parameters(checked(u.lattice(), given)),
      links_(Derived::of(u, {link_item.value_or(compiled_item(u, precision_of<Stored>)), precision_of<Stored>})),
      clover_(parameters.csw == 0 ? nullptr : Derived::of(u, {Item::clover, precision_of<Stored>})) {
  reading(links(), 1, "the Dirac operator");
}

template <class Stored>
void DiracState<Stored>::inspect_links() {
  const std::uint64_t version = source.data().version();
  if (inspected_version_ == version) return;
  if (parameters.link_check == LinkCheck::su3) require_gauge_field(source, parameters.theta);
  phases_ = {source.lattice().state().grid, theta_to_apply(source, parameters.theta)};
  inspected_version_ = version;
}

template <class Stored>
const Field& DiracState<Stored>::links() {
  inspect_links();
  return links_->field();
}

template <class Stored>
const BoundaryPhases<Computed<Stored>>& DiracState<Stored>::phases() {
  inspect_links();
  return phases_;
}

template <class Stored>
template <class Lower>
const CloverDirac<Lower>* DiracState<Stored>::lowered() {
  auto& low = std::get<Lowered<Lower>>(lowered_);
  if (low.version == source.data().version()) return low.dirac.get();
  const Format compressed{compiled_item(source, Precision::fixed16), precision_of<Lower>};
  const bool in_su3 =
      source.data().format.is_compressed_link() || survey(source).distance() <= su3_limit(compressed.precision);
  const Item item = !in_su3 ? Item::link18 : std::is_same_v<Lower, Fixed16> ? compressed.item : Item::link12;
  if (item != low.link_item) low.dirac = nullptr;
  low.link_item = item;
  if (!low.dirac && (in_su3 || std::is_same_v<Lower, float>)) {
    DiracParameters given = parameters;
    if (std::is_same_v<Lower, Fixed16>) given.inverse = CloverInverse::on_the_fly;
    low.dirac = std::make_unique<CloverDirac<Lower>>(std::make_shared<DiracState<Lower>>(source, given, item));
  }
  if (low.dirac && parameters.even_odd != EvenOdd::none) {
    try {
      low.dirac->state().invertible_site_term(parameters.even_odd == EvenOdd::symmetric ? Parity::both
                                                                                        : opposite(parameters.parity));
    } catch (const Error&) {  // singular in the lower precision; this operator may still be fine
      low.dirac = nullptr;
    }
  }
  low.version = source.data().version();
  return low.dirac.get();
}

template <class Stored>
SiteTermData DiracState<Stored>::site_term(Adjoint adjoint) {
  inspect_links();
  SiteTermData term{
      {}, {}, -parameters.kappa * parameters.csw, 2 * parameters.kappa * parameters.mu, adjoint == Adjoint::yes};
  if (clover_) term.clover = reading(clover_->field());
  return term;
}

template <class Stored>
void DiracState<Stored>::invert(int parity) {
  Inverted& inverted = inverted_[parity];
  if (inverted.version == source.data().version()) return;
  const Lattice& lattice = source.lattice();
  const auto sites = static_cast<Parity>(parity);
  const SiteTermData term = site_term();
  if (!clover_) {
    inverted.log_det = 3 * static_cast<double>(lattice.volume()) * std::log1p(term.twist * term.twist);
    return;
  }
  inverted.log_det = sum_log_det<Stored>(lattice, sites, term);
  if (!std::isfinite(inverted.log_det)) {
    fail("the clover term is singular at site {} (kappa {}, csw {}, mu {})",
         to_text(coordinates_of(singular_site<Stored>(lattice, sites, term), lattice.extents())), parameters.kappa,
         parameters.csw, parameters.mu);
  }
  if (parameters.inverse == CloverInverse::stored) {
    const Shape shape{{Item::chiral_matrix, precision_of<Computed<Stored>>}, 2, sites};
    if (!inverted.stored) inverted.stored.emplace(make_storage(lattice, shape, Lifetime::own));
    store_inverse<Stored>(*inverted.stored, term);
  }
  inverted.version = source.data().version();
}

template <class Stored>
SiteTermData DiracState<Stored>::invertible_site_term(Parity parity, Adjoint adjoint) {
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

template <class Stored>
double DiracState<Stored>::log_det(Parity parity) {
  invertible_site_term(parity);
  return (holds(parity, 0) ? inverted_[0].log_det : 0) + (holds(parity, 1) ? inverted_[1].log_det : 0);
}

#define TREFOIL_INSTANTIATE(Stored)                                        \
  template class DiracState<Stored>;                                       \
  template const CloverDirac<float>* DiracState<Stored>::lowered<float>(); \
  template const CloverDirac<Fixed16>* DiracState<Stored>::lowered<Fixed16>();
TREFOIL_INSTANTIATE(double)
TREFOIL_INSTANTIATE(float)
TREFOIL_INSTANTIATE(Fixed16)
#undef TREFOIL_INSTANTIATE

}  // namespace trefoil::detail
