#include "trefoil/dirac/clover_dirac.hpp"

#include "core/fail.hpp"
#include "dirac/kernels.hpp"

namespace trefoil {

using namespace detail;

template <class Stored>
void detail::hop_step(DiracState<Stored>& m, SpinorField<Stored>& out, const SpinorField<Stored>& in,
                      const HopStep<Stored>& step) {
  for (const Parity parity : {Parity::even, Parity::odd}) {
    if (out.parity() == opposite(parity)) continue;
    auto half = out.part(parity);
    constexpr Item other = std::is_same_v<Stored, Fixed16> ? Item::link8 : Item::link18;
    if (m.links().data().format.item == other) {
      launch_hop<other>(m, half, in, step);
    } else {
      launch_hop<Item::link12>(m, half, in, step);
    }
  }
}

namespace {

template <class Stored>
void require_operands(const CloverDirac<Stored>& m, std::string_view user, const Field& out, const Field& in) {
  require_stencil_fields(user, out, m.links(), in);
  require_parity(user, "the input", in, m.domain());
  require_parity(user, "the output", out, m.domain());
}

/// out = M^dagger in for the symmetric form, once `out` holds (T^-1)^dagger in.
template <class Stored>
void finish_adjoint(DiracState<Stored>& m, SpinorField<Stored>& out, SpinorField<Stored>& other,
                    const SpinorField<Stored>& in) {
  hop_step(m, other, out, {Fused::inverse, m.parameters.kappa, Adjoint::yes});
  hop_step(m, out, other, {Fused::nothing, -m.parameters.kappa, Adjoint::yes, &in});
}

}  // namespace

template <FieldStorage Stored>
std::shared_ptr<DiracState<Stored>> CloverDirac<Stored>::make_state(const Field& u, const DiracParameters& parameters) {
  return std::make_shared<DiracState<Stored>>(u, parameters);
}

template <FieldStorage Stored>
CloverDirac<Stored>::CloverDirac(std::shared_ptr<DiracState<Stored>> state)
    : state_(std::move(state)),
      links_(std::make_shared<GaugeField<Stored>>(state_->links().data())),
      parameters_(state_->parameters) {}

template <FieldStorage Stored>
const GaugeField<Stored>& CloverDirac<Stored>::links() const {
  state_->links();  // brings a converted copy up to date
  return *links_;
}

template <FieldStorage Stored>
const LinearOperator<float>* CloverDirac<Stored>::in_single() const {
  return state_->template lowered<float>();
}

template <FieldStorage Stored>
const LinearOperator<Fixed16>* CloverDirac<Stored>::in_fixed16() const {
  return state_->template lowered<Fixed16>();
}

template <FieldStorage Stored>
Parity CloverDirac<Stored>::domain() const {
  return parameters().even_odd == EvenOdd::none ? Parity::both : parameters().parity;
}

template <FieldStorage Stored>
void CloverDirac<Stored>::set_parameters(const DiracParameters& parameters) {
  state_ = make_state(state_->source, parameters);
  parameters_ = state_->parameters;
}

template <FieldStorage Stored>
void CloverDirac<Stored>::apply(SpinorField<Stored>& out, const SpinorField<Stored>& in, Adjoint adjoint) const {
  require_operands(*this, "apply", out, in);
  DiracState<Stored>& m = *state_;
  const double kappa = m.parameters.kappa;
  if (m.parameters.even_odd == EvenOdd::none) return hop_step(m, out, in, {Fused::site_term, -kappa, adjoint, &in});

  auto other = scratch_spinor(in, opposite(domain()));
  const bool symmetric = m.parameters.even_odd == EvenOdd::symmetric;
  if (symmetric && adjoint == Adjoint::yes) {
    m.invertible_site_term(Parity::both);  // fails before `out` is used as a temporary
    apply_site_inverse(out, in, adjoint);
    finish_adjoint(m, out, other, in);
  } else {
    hop_step(m, other, in, {Fused::inverse, kappa, adjoint});
    hop_step(m, out, other, {symmetric ? Fused::inverse : Fused::site_term, -kappa, adjoint, &in});
  }
}

template <FieldStorage Stored>
void CloverDirac<Stored>::apply_normal(SpinorField<Stored>& out, SpinorField<Stored>& mx,
                                       const SpinorField<Stored>& in) const {
  require_operands(*this, "apply_normal", mx, in);
  require_operands(*this, "apply_normal", out, mx);
  require_operands(*this, "apply_normal", out, in);
  DiracState<Stored>& m = *state_;
  if (m.parameters.even_odd != EvenOdd::symmetric) return LinearOperator<Stored>::apply_normal(out, mx, in);
  auto other = scratch_spinor(in, opposite(domain()));
  hop_step(m, other, in, {Fused::inverse, m.parameters.kappa});
  hop_step(m, mx, other, {Fused::inverse, -m.parameters.kappa, Adjoint::no, &in, &out});
  finish_adjoint(m, out, other, mx);
}

template <FieldStorage Stored>
void CloverDirac<Stored>::hop(SpinorField<Stored>& out, const SpinorField<Stored>& in, Adjoint adjoint) const {
  require_stencil_fields("hop", out, *links_, in);
  require_parity("hop", "the output", out, opposite(in.parity()));
  hop_step(*state_, out, in, {.adjoint = adjoint});
}

template <FieldStorage Stored>
void CloverDirac<Stored>::apply_site_term(SpinorField<Stored>& out, const SpinorField<Stored>& in,
                                          Adjoint adjoint) const {
  require_same_lattice("apply_site_term", links(), in);
  require_same_sites("apply_site_term", out, in);
  detail::apply_site_term(out, in, state_->site_term(adjoint), false);
}

template <FieldStorage Stored>
void CloverDirac<Stored>::apply_site_inverse(SpinorField<Stored>& out, const SpinorField<Stored>& in,
                                             Adjoint adjoint) const {
  require_same_lattice("apply_site_inverse", links(), in);
  require_same_sites("apply_site_inverse", out, in);
  detail::apply_site_term(out, in, state_->invertible_site_term(in.parity(), adjoint), true);
}

template <FieldStorage Stored>
double CloverDirac<Stored>::log_det_action(Parity parity) const {
  return -2 * state_->log_det(parity);
}

#define TREFOIL_INSTANTIATE(Stored)                                                                     \
  template class CloverDirac<Stored>;                                                                   \
  template void detail::hop_step(DiracState<Stored>&, SpinorField<Stored>&, const SpinorField<Stored>&, \
                                 const HopStep<Stored>&);
TREFOIL_INSTANTIATE(double)
TREFOIL_INSTANTIATE(float)
TREFOIL_INSTANTIATE(Fixed16)
#undef TREFOIL_INSTANTIATE

}  // namespace trefoil
