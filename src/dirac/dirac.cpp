#include "dirac/dirac.hpp"

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "dirac/kernels.hpp"
#include "field/checks.hpp"
#include "gauge/folded_boundary.hpp"

namespace trefoil::detail {
namespace {

const DiracParameters& checked(const Lattice& lattice, const DiracParameters& p) {
  agree(lattice.communicator(), [&] {
    require_finite("kappa", p.kappa);
    require_finite("csw", p.csw);
    require_finite("mu", p.mu);
    require_finite("schur_mu", p.schur_mu);
    require_finite("epsilon", p.epsilon.value_or(0));
    require_finite("space_hop", p.space_hop);
    require_finite("csw_t", p.csw_t.value_or(0));
    for (const double cf : p.cf) require_finite("cf", cf);
    if (p.space_hop != 1 || p.csw_t.value_or(p.csw) != p.csw) require_periodic(lattice, "anisotropy");
    if (p.cf != PerEnd{1, 1} && boundary_of(lattice).is_periodic()) fail("cf needs a lattice with a boundary");
    if (p.clover == CloverKind::exponential && std::abs(clover_weight(p)) > max_exponential_weight) {
      fail("exponential clover keeps its accuracy only up to kappa csw = {}", max_exponential_weight);
    }
    for (const double theta : p.theta) require_finite("theta", theta);
    Schur::require_parity(p.even_odd, p.parity);
  });
  return p;
}

/// The format nearest to that of the links for which a hop is compiled.
Item compiled_item(const Field& links, Precision precision) {
  const Item kept = precision == Precision::fixed16 ? Item::link8 : Item::link18;
  return links.data().format.item == kept ? kept : Item::link12;
}

DiracParameters with_schur_mu(DiracParameters p, double schur_mu) {
  p.schur_mu = schur_mu;
  return p;
}

}  // namespace

Dirac::Dirac(const Field& u, Precision precision, const DiracParameters& given, std::optional<Item> link_item)
    : source(share(u)),
      parameters(checked(u.lattice(), given)),
      precision_(precision),
      links_(Derived::of(u, {link_item.value_or(compiled_item(u, precision)), precision})),
      site_term_(make_site_term(u, precision, parameters)) {
  const Call call(u.lattice());
  reading(links(), 1, "the Dirac operator");
}

Dirac::Dirac(std::shared_ptr<Dirac> base, double schur_mu)
    : source(share(base->source)),
      parameters(checked(source.lattice(), with_schur_mu(base->parameters, schur_mu))),
      precision_(base->precision_),
      links_(base->links_),
      base_(std::move(base)),
      site_term_(base_->site_term_) {}

std::unique_ptr<SiteTerm> Dirac::make_twisted_term() const {
  if (parameters.schur_mu == 0) return nullptr;
  DiracParameters twisted = parameters;
  twisted.mu += parameters.schur_mu;
  return make_site_term(source, precision_, twisted);
}

void Dirac::inspect_links() {
  const std::uint64_t version = source.data().version();
  if (inspected_version_ == version) return;
  if (parameters.link_check == LinkCheck::su3) require_gauge_field(source, parameters.theta);
  theta_ = theta_to_apply(source, parameters.theta);
  inspected_version_ = version;
}

const Field& Dirac::links() {
  inspect_links();
  return links_->field();
}

const Theta& Dirac::theta() {
  inspect_links();
  return theta_;
}

SiteTerm& Dirac::site_term(Parity sites) {
  inspect_links();
  if (!twisted_term_) return *site_term_;
  if (sites == Parity::both) fail("this needs one site term on both parities, and so an operator without schur_mu");
  return sites == parameters.parity ? *twisted_term_ : *site_term_;
}

std::vector<Parity> Dirac::uniform_parts(Parity sites) const {
  if (twisted_term_ && sites == Parity::both) return {Parity::even, Parity::odd};
  return {sites};
}

void Dirac::require_invertible(Parity sites) {
  for (const Parity part : uniform_parts(sites)) site_term(part).invertible_blocks(part, Adjoint::no);
}

void Dirac::require_vector(const Field& x) {
  require_same_lattice("the operator", source, x);
  require_parity("the operator", "its vector", x, schur().domain());
  require_flavours(x);
}

void Dirac::require_flavours(const Field& x) const {
  if (flavours_of(x) == parameters.flavours()) return;
  fail("the operator acts on spinors of {}, and this one has {}", parameters.epsilon ? "2 flavours" : "1 flavour",
       flavours_of(x));
}

Location Dirac::links_to_hop() {
  Location location = reading(links(), 1, "the hop");
  // A boundary gives the links a halo in time. The hop need not send faces for it, since no step crosses an end.
  const LatticeState& lattice = source.lattice().state();
  if (!lattice.boundary.is_periodic() && !lattice.grid.is_split(3)) location.halo_directions &= ~(1 << 3);
  return location;
}

SiteTermData Dirac::term_for(const HopStep& step, Parity parity) {
  if (step.fused == Fused::nothing) return {};  // T = 1
  SiteTerm& t = site_term(parity);
  return step.fused == Fused::inverse ? t.invertible_blocks(parity, step.adjoint) : t.blocks(step.adjoint);
}

void Dirac::fused_hop(Field& out, const Field& in, const HopStep& step, const std::vector<HopMass>& masses) {
  const HopOperands operands{out, in, step, links_to_hop(), theta(), parameters.space_hop, masses};
  with_stored(precision_, [&]<class Stored>(Stored) {
    constexpr Item other = std::is_same_v<Stored, Fixed16> ? Item::link8 : Item::link18;
    operands.links.format.item == other ? launch_hop<other, Stored>(operands)
                                        : launch_hop<Item::link12, Stored>(operands);
  });
}

void Dirac::unfused_hop(Field& out, const Field& in, const HopStep& step, SiteTermData term) {
  Field between = scratch_like(out);
  if (step.fused == Fused::site_term) {
    copy(between, part_of(*step.addend, out.parity()));
    return fused_hop(out, in, {step.fused, step.factor, step.adjoint, &between}, {HopMass{term}});
  }
  fused_hop(between, in, {Fused::nothing, step.factor, step.adjoint}, {HopMass{}});
  launch_doublet_term(out, between, term, true, step.addend);
  term.adjoint = !term.adjoint;
  if (step.turned != nullptr) launch_doublet_term(*step.turned, out, term, true, nullptr);
}

void Dirac::hop_without_kappa(Field& out, const Field& in, const HopStep& step) {
  require_flavours(in);
  for (const Parity parity : {Parity::even, Parity::odd}) {
    if (out.parity() == opposite(parity)) continue;
    Field half = part_of(out, parity);
    const SiteTermData term = term_for(step, parity);
    const bool is_in_place = step.addend != nullptr && overlap(half, *step.addend);
    term.mixing && (step.fused == Fused::inverse || is_in_place) ? unfused_hop(half, in, step, term)
                                                                 : fused_hop(half, in, step, {HopMass{term}});
  }
}

void Dirac::hop(Field& out, const Field& in, const HopStep& step) {
  hop_without_kappa(out, in, {step.fused, parameters.kappa * step.factor, step.adjoint, step.addend, step.turned});
}

void Dirac::on_each_site(Field& out, const Field& in, Adjoint adjoint, bool invert) {
  require_flavours(in);
  for (const Parity sites : uniform_parts(out.parity())) {
    Field part = part_of(out, sites);
    const SiteTermData term =
        invert ? site_term(sites).invertible_blocks(sites, adjoint) : site_term(sites).blocks(adjoint);
    if (!term.mixing) {
      launch_site_term(part, in, term, invert);
    } else {
      launch_doublet_term(part, in, term, invert, nullptr);
    }
  }
}

const std::shared_ptr<Dirac>& Dirac::in_less_precision(Precision precision) {
  const Call call(source.lattice());
  const bool fixed = precision == Precision::fixed16;
  Lowered& low = fixed ? fixed16_ : single_;
  if (low.version == source.data().version()) return low.dirac;

  if (base_) {
    const std::shared_ptr<Dirac>& base = base_->in_less_precision(precision);
    if (!low.dirac || low.dirac->base_ != base) {
      low.dirac = base ? std::make_shared<Dirac>(base, parameters.schur_mu) : nullptr;
    }
    low.version = source.data().version();
    return low.dirac;
  }

  const bool in_su3 = source.data().format.is_compressed_link() || survey(source).distance() <= su3_limit(precision);
  const Item item = !in_su3 ? Item::link18 : fixed ? compiled_item(source, precision) : Item::link12;
  if (item != low.link_item) low.dirac = nullptr;
  low.link_item = item;
  if (!low.dirac && (in_su3 || !fixed)) {
    DiracParameters given = parameters;
    if (fixed) given.inverse = CloverInverse::on_the_fly;
    low.dirac = std::make_shared<Dirac>(source, precision, given, item);
  }
  try {
    if (low.dirac) low.dirac->schur().require_invertible();
  } catch (const Error&) {  // singular in the lower precision; this operator may still be fine
    low.dirac = nullptr;
  }
  low.version = source.data().version();
  return low.dirac;
}

}  // namespace trefoil::detail
