#include "trefoil/dirac/clover_dirac.hpp"

#include "core/fail.hpp"
#include "dirac/kernels.hpp"

namespace trefoil {

using namespace detail;

template <class Real>
void detail::hop_step(DiracState<Real>& m, SpinorField<Real>& out, const SpinorField<Real>& in,
                      const HopStep<Real>& step) {
  for (const Parity parity : {Parity::even, Parity::odd}) {
    if (out.parity() == opposite(parity)) continue;
    auto half = out.part(parity);
    if (m.links.format() == LinkFormat::reals18) {
      launch_hop<Item::link18>(m, half, in, step);
    } else {
      launch_hop<Item::link12>(m, half, in, step);
    }
  }
}

namespace {

void require_distinct(std::string_view user, const Field& links, const Field& out, const Field& in) {
  require_same_lattice(user, links, out);
  require_same_lattice(user, links, in);
  if (overlap(out, in)) fail("{}: the output shares storage with the input", user);
}

}  // namespace

template <FieldReal Real>
CloverDirac<Real>::CloverDirac(const GaugeField<Real>& u, const DiracParameters& parameters)
    : state_(std::make_shared<DiracState<Real>>(u, parameters)) {}

template <FieldReal Real>
const GaugeField<Real>& CloverDirac<Real>::links() const {
  return state_->links;
}

template <FieldReal Real>
const DiracParameters& CloverDirac<Real>::parameters() const {
  return state_->parameters;
}

template <FieldReal Real>
Parity CloverDirac<Real>::domain() const {
  return parameters().even_odd == EvenOdd::none ? Parity::both : parameters().parity;
}

template <FieldReal Real>
void CloverDirac<Real>::set_parameters(const DiracParameters& parameters) {
  *this = CloverDirac(links(), parameters);
}

template <FieldReal Real>
void CloverDirac<Real>::apply(SpinorField<Real>& out, const SpinorField<Real>& in, Adjoint adjoint) const {
  require_distinct("apply", links(), out, in);
  require_parity("apply", "the input", in, domain());
  require_parity("apply", "the output", out, domain());
  DiracState<Real>& m = *state_;
  const double kappa = m.parameters.kappa;
  if (m.parameters.even_odd == EvenOdd::none) return hop_step(m, out, in, {Fused::site_term, -kappa, adjoint, &in});

  auto other = scratch_spinor<Real>(in.lattice(), opposite(domain()));
  const bool symmetric = m.parameters.even_odd == EvenOdd::symmetric;
  if (symmetric && adjoint == Adjoint::yes) {
    m.invertible_site_term(Parity::both);  // fails before `out` is used as a temporary
    apply_site_inverse(out, in, adjoint);
    hop_step(m, other, out, {Fused::inverse, kappa, adjoint});
    hop_step(m, out, other, {Fused::nothing, -kappa, adjoint, &in});
  } else {
    hop_step(m, other, in, {Fused::inverse, kappa, adjoint});
    hop_step(m, out, other, {symmetric ? Fused::inverse : Fused::site_term, -kappa, adjoint, &in});
  }
}

template <FieldReal Real>
void CloverDirac<Real>::hop(SpinorField<Real>& out, const SpinorField<Real>& in, Adjoint adjoint) const {
  require_distinct("hop", links(), out, in);
  require_parity("hop", "the output", out, in.parity() == Parity::both ? Parity::both : opposite(in.parity()));
  hop_step(*state_, out, in, {.adjoint = adjoint});
}

template <FieldReal Real>
void CloverDirac<Real>::apply_site_term(SpinorField<Real>& out, const SpinorField<Real>& in, Adjoint adjoint) const {
  require_same_lattice("apply_site_term", links(), in);
  require_same_sites("apply_site_term", out, in);
  detail::apply_site_term(out, in, state_->site_term(adjoint), false);
}

template <FieldReal Real>
void CloverDirac<Real>::apply_site_inverse(SpinorField<Real>& out, const SpinorField<Real>& in, Adjoint adjoint) const {
  require_same_lattice("apply_site_inverse", links(), in);
  require_same_sites("apply_site_inverse", out, in);
  detail::apply_site_term(out, in, state_->invertible_site_term(in.parity(), adjoint), true);
}

template <FieldReal Real>
double CloverDirac<Real>::log_det_action(Parity parity) const {
  return -2 * state_->log_det(parity);
}

#define TREFOIL_INSTANTIATE(Real)   \
  template class CloverDirac<Real>; \
  template void detail::hop_step(DiracState<Real>&, SpinorField<Real>&, const SpinorField<Real>&, const HopStep<Real>&);
TREFOIL_INSTANTIATE(double)
TREFOIL_INSTANTIATE(float)
#undef TREFOIL_INSTANTIATE

}  // namespace trefoil
