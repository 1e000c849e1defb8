#include "trefoil/dirac/clover_dirac.hpp"

#include <typeinfo>

#include "core/collective.hpp"
#include "dirac/dirac.hpp"
#include "field/checks.hpp"
#include "field/time_slices.hpp"

namespace trefoil {

using namespace detail;

namespace {

void require_operands(Dirac& m, std::string_view user, const Field& out, const Field& in) {
  require_stencil_fields(user, out, m.source, in);
  require_parity(user, "the input", in, m.schur().domain());
  require_parity(user, "the output", out, m.schur().domain());
}

/// `kept`, made anew if the operator behind it is.
template <class Lower>
const CloverDirac<Lower>* lowered(Dirac& m, std::shared_ptr<CloverDirac<Lower>>& kept) {
  const std::shared_ptr<Dirac>& low = m.in_less_precision(precision_of<Lower>);
  if (!kept || &kept->state() != low.get()) kept = low ? std::make_shared<CloverDirac<Lower>>(low) : nullptr;
  return kept.get();
}

}  // namespace

template <FieldStorage Stored>
std::shared_ptr<Dirac> CloverDirac<Stored>::make_state(const Field& u, const DiracParameters& parameters) {
  agree(u.lattice().communicator(), [&] { Schur::require_twist(parameters.even_odd, parameters.schur_mu); });
  return std::make_shared<Dirac>(u, precision_of<Stored>, parameters);
}

template <FieldStorage Stored>
CloverDirac<Stored>::CloverDirac(std::shared_ptr<Dirac> state)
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
  return lowered(*state_, single_);
}

template <FieldStorage Stored>
const LinearOperator<Fixed16>* CloverDirac<Stored>::in_fixed16() const {
  return lowered(*state_, fixed16_);
}

template <FieldStorage Stored>
OperatorPtr CloverDirac<Stored>::builtin() const {
  return typeid(*this) == typeid(CloverDirac) ? state_ : nullptr;
}

template <FieldStorage Stored>
Parity CloverDirac<Stored>::domain() const {
  return state_->schur().domain();
}

template <FieldStorage Stored>
void CloverDirac<Stored>::set_parameters(const DiracParameters& parameters) {
  state_ = make_state(state_->source, parameters);
  parameters_ = state_->parameters;
  single_ = nullptr;
  fixed16_ = nullptr;
}

template <FieldStorage Stored>
void CloverDirac<Stored>::apply(SpinorField<Stored>& out, const SpinorField<Stored>& in, Adjoint adjoint) const {
  require_operands(*state_, "apply", out, in);
  const Call call(in.lattice());
  state_->apply(out, in, adjoint);
  confine_quarks(out);
}

template <FieldStorage Stored>
void CloverDirac<Stored>::apply_normal(SpinorField<Stored>& out, SpinorField<Stored>& mx,
                                       const SpinorField<Stored>& in) const {
  require_operands(*state_, "apply_normal", mx, in);
  require_operands(*state_, "apply_normal", out, mx);
  require_operands(*state_, "apply_normal", out, in);
  if (!builtin()) return LinearOperator<Stored>::apply_normal(out, mx, in);  // through the derived class's `apply`
  const Call call(in.lattice());
  state_->apply_normal(out, mx, in);
  confine_quarks(mx);
  confine_quarks(out);
}

template <FieldStorage Stored>
void CloverDirac<Stored>::hop(SpinorField<Stored>& out, const SpinorField<Stored>& in, Adjoint adjoint) const {
  require_stencil_fields("hop", out, *links_, in);
  require_parity("hop", "the output", out, opposite(in.parity()));
  const Call call(in.lattice());
  state_->hop_without_kappa(out, in, {.adjoint = adjoint});
}

template <FieldStorage Stored>
void CloverDirac<Stored>::apply_site_term(SpinorField<Stored>& out, const SpinorField<Stored>& in,
                                          Adjoint adjoint) const {
  require_same_lattice("apply_site_term", *links_, in);
  require_same_sites("apply_site_term", out, in);
  const Call call(in.lattice());
  state_->apply_site_term(out, in, adjoint);
  confine_quarks(out);
}

template <FieldStorage Stored>
void CloverDirac<Stored>::apply_site_inverse(SpinorField<Stored>& out, const SpinorField<Stored>& in,
                                             Adjoint adjoint) const {
  require_same_lattice("apply_site_inverse", *links_, in);
  require_same_sites("apply_site_inverse", out, in);
  const Call call(in.lattice());
  state_->apply_site_inverse(out, in, adjoint);
  confine_quarks(out);
}

template <FieldStorage Stored>
double CloverDirac<Stored>::log_det_action(Parity parity) const {
  const Call call(links_->lattice());
  double log_det = 0;
  for (const Parity part : state_->uniform_parts(parity)) log_det += state_->site_term(part).log_det(part);
  return -2 * log_det;
}

template class CloverDirac<double>;
template class CloverDirac<float>;
template class CloverDirac<Fixed16>;

}  // namespace trefoil
