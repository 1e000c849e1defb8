#include "coarse/coarse_dirac.hpp"

namespace trefoil::detail {

template <class Make>
const Stencil& CoarseDirac::derive(int kind, Precision precision, const Make& make) {
  std::optional<Stencil>& stencil = derived_[kind];
  if (!stencil) stencil.emplace(Stencil::on(m.site.data().grid, colours_of(m.site), precision));
  if (!valid_[kind]) make(*stencil);
  valid_[kind] = true;
  return *stencil;
}

const Stencil& CoarseDirac::plain(Adjoint adjoint) {
  return adjoint == Adjoint::no ? m : derive(0, stored_precision(m.links), [&](Stencil& to) { set_adjoint(to, m); });
}

const Stencil& CoarseDirac::inverted(Adjoint adjoint) {
  return derive(adjoint == Adjoint::no ? 1 : 2, inverted_precision_,
                [&](Stencil& to) { precondition(to, plain(adjoint), product); });
}

void CoarseDirac::hop(Field& out, const Field& in, const HopStep& step) {
  const Stencil& stencil = step.fused == Fused::inverse ? inverted(step.adjoint) : plain(step.adjoint);
  if (step.fused == Fused::site_term && step.addend != nullptr) {
    Field product_with_x = scratch_like(out);
    apply_site_term(product_with_x, *step.addend, step.adjoint);
    return apply_stencil(out, in, {nullptr, &stencil.links, -step.factor, &product_with_x}, product);
  }
  apply_stencil(out, in, {nullptr, &stencil.links, -step.factor, step.addend, may_be_rough_}, product);
  if (step.turned != nullptr)
    apply_site_inverse(*step.turned, out, step.adjoint == Adjoint::no ? Adjoint::yes : Adjoint::no);
}

void CoarseDirac::apply_shifted_complement(Field& out, const Field& in, double factor, const Field* addend,
                                           std::vector<std::complex<double>> shifts) {
  const Stencil& stencil = inverted(Adjoint::no);
  Field both = scratch_on(in, Parity::both);
  if (in.parity() == Parity::both) {
    apply_shifts(both, in, shifts);
    hop(out, in, {Fused::inverse, factor, Adjoint::no, addend});
    return apply_stencil(out, both, {&stencil.site, nullptr, -factor, &out}, product);
  }
  Field own = part_of(both, in.parity());
  Field other = part_of(both, opposite(in.parity()));
  for (std::complex<double>& shift : shifts) shift *= 2;
  apply_shifts(own, in, shifts);
  hop(other, in, {Fused::inverse});
  apply_stencil(out, both, {&stencil.site, &stencil.links, -factor, addend, may_be_rough_}, product);
}

void CoarseDirac::apply_site_term(Field& out, const Field& in, Adjoint adjoint) {
  apply_stencil(out, in, {&plain(adjoint).site}, product);
}

void CoarseDirac::apply_site_inverse(Field& out, const Field& in, Adjoint adjoint) {
  apply_stencil(out, in, {&inverted(adjoint).site}, product);
}

void CoarseDirac::apply(Field& out, const Field& in, Adjoint adjoint) {
  const Stencil& stencil = plain(adjoint);
  apply_stencil(out, in, {&stencil.site, &stencil.links}, product);
}

}  // namespace trefoil::detail
