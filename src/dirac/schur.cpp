#include "dirac/schur.hpp"

#include "field/vectors.hpp"
#include "trefoil/core/error.hpp"

namespace trefoil::detail {

void Schur::require_parity(EvenOdd form, Parity parity) {
  if (form != EvenOdd::none && parity == Parity::both) throw Error("a Schur form needs the parity even or odd");
}

void Schur::require_twist(EvenOdd form, double schur_mu) {
  if (schur_mu != 0 && !takes_twist(form)) throw Error("schur_mu needs the asymmetric even-odd form");
}

std::optional<Parity> Schur::inverted_sites() const {
  if (form_ == EvenOdd::none) return {};
  return form_ == EvenOdd::symmetric ? Parity::both : opposite(domain_);
}

void Schur::require_invertible() const {
  if (const std::optional<Parity> sites = inverted_sites()) m_.require_invertible(*sites);
}

void Schur::hop(Field& out, const Field& in, HopStep step) const {
  step.adjoint = composed(step.adjoint);
  m_.hop(out, in, step);
}

Field Schur::hopped(const Field& in, const HopStep& step) const {
  Field out = scratch_on(in, opposite(in.parity()));
  hop(out, in, step);
  return out;
}

void Schur::apply_complement(Field& out, const Field& in, double factor, const Field* addend) const {
  const HopStep last{Fused::inverse, factor, Adjoint::no, addend};
  domain_ == Parity::both ? hop(out, in, last) : hop(out, hopped(in, {Fused::inverse}), last);
}

/// out = D^dagger in for the symmetric form, from turned = (T^-1)^dagger in. On one parity, that may be `out`.
void Schur::finish_adjoint(Field& out, const Field& turned, const Field& in) const {
  const HopStep last{Fused::nothing, -1, Adjoint::yes, &in};
  domain_ == Parity::both ? hop(out, turned, last) : hop(out, hopped(turned, {Fused::inverse, 1, Adjoint::yes}), last);
}

void Schur::apply(Field& out, const Field& in, Adjoint adjoint) const {
  const HopStep with_site_term{Fused::site_term, -1, adjoint, &in};
  if (form_ == EvenOdd::none) return hop(out, in, with_site_term);
  if (form_ == EvenOdd::asymmetric) return hop(out, hopped(in, {Fused::inverse, 1, adjoint}), with_site_term);
  if (adjoint == Adjoint::no) return apply_complement(out, in, -1, &in);

  require_invertible();  // before `out` is used as a temporary
  Field turned = domain_ == Parity::both ? scratch_like(in) : share(out);
  m_.apply_site_inverse(turned, in, composed(Adjoint::yes));
  finish_adjoint(out, turned, in);
}

void Schur::apply_normal(Field& out, Field& mx, const Field& in) const {
  if (form_ != EvenOdd::symmetric || domain_ == Parity::both) {
    apply(mx, in, Adjoint::no);
    return apply(out, mx, Adjoint::yes);
  }
  hop(mx, hopped(in, {Fused::inverse}), {Fused::inverse, -1, Adjoint::no, &in, &out});
  finish_adjoint(out, out, mx);
}

/// `divided` is T^-1 b on the inverted sites.
void Schur::source_from(Field& source, const Field& divided, const Field& b) const {
  const bool symmetric = form_ == EvenOdd::symmetric;
  hop(source, divided, {symmetric ? Fused::inverse : Fused::nothing, 1, Adjoint::no, symmetric ? &divided : &b});
}

void Schur::prepare_source(Field& source, const Field& b) const {
  const std::optional<Parity> sites = inverted_sites();
  if (!sites) return copy(source, b);
  Field divided = scratch_on(b, *sites);
  m_.apply_site_inverse(divided, b, of_);
  domain_ == Parity::both ? copy(source, divided) : source_from(source, divided, b);
}

void Schur::complete(Field& v, const Field* addend) const {
  if (domain_ == Parity::both) return;
  Field rest = part_of(v, opposite(domain_));
  hop(rest, v, {Fused::inverse, 1, Adjoint::no, addend});
}

void Schur::reconstruct_solution(Field& x, const Field& solution, const Field& b) const {
  if (domain_ != Parity::both) {
    Field rest = part_of(x, opposite(domain_));
    m_.apply_site_inverse(rest, b, of_);
  }
  Field own = part_of(x, domain_);
  copy(own, solution);
  complete(x, &x);
}

// As the two functions above, but x holds T^-1 b in between, which saves a pass.
void Schur::solve_on_all_sites(Field& x, const Field& b, const Inverse& solve) const {
  Field source = scratch_on(b, domain_);
  if (domain_ == Parity::both) {
    m_.apply_site_inverse(source, b, of_);
  } else {
    m_.apply_site_inverse(x, b, of_);
    source_from(source, x, b);
  }
  Field solution = part_of(x, domain_);
  solve(solution, source);
  complete(x, &x);
}

Schur Schur::symmetric(Adjoint of) const {
  return {m_, EvenOdd::symmetric, form_ == EvenOdd::none ? Parity::even : domain_, composed(of)};
}

// With S the symmetric form, the asymmetric one is T S. In the terms of M^dagger, S^dagger is T S T^-1.
void Schur::invert(Field& x, const Field& b, Adjoint adjoint,
                   const std::function<void(Field& x, const Field& b, const Field* tb)>& solve) const {
  if (form_ == EvenOdd::symmetric && adjoint == Adjoint::no) return solve(x, b, nullptr);
  Field y = form_ == EvenOdd::asymmetric ? share(x) : stand_in(x, stored_precision(b));
  if (form_ == EvenOdd::none) {
    symmetric(adjoint).solve_on_all_sites(y, b, [&](Field& out, const Field& in) { solve(out, in, nullptr); });
  } else {
    Field divided = scratch_like(b);
    m_.apply_site_inverse(divided, b, composed(adjoint));
    solve(y, divided, &b);
  }
  if (form_ == EvenOdd::symmetric) m_.apply_site_term(y, y, composed(adjoint));
  copy(x, y);
}

// For the asymmetric form, X and Y continue x and y to the other parity: X_q = T^-1 H x, and
// Y_q = (T^-1)^dagger H^dagger y. The symmetric form is T_p^-1 times the asymmetric one. That turns y into
// (T^-1)^dagger y, and where dT_p acts, x into x - D x.
Schur::WholePair Schur::on_all_sites(const Field* y, const Field& x) const {
  const HopStep with_site_term{Fused::site_term, -1, Adjoint::no, &x};
  if (form_ == EvenOdd::none) {
    const Field left = y != nullptr ? share(*y) : hopped(x, with_site_term);
    return {{left.data(), left.data()}, {x.data(), x.data()}, {x.data(), x.data()}};
  }

  const Field x_other = hopped(x, {Fused::inverse});
  const auto pair = [&](const Field& left, const Field& x_at_site_term) -> WholePair {
    const auto whole = [&](const Field& own, const Field& other) {
      return domain_ == Parity::even ? Halves{own.data(), other.data()} : Halves{other.data(), own.data()};
    };
    return {whole(left, hopped(left, {Fused::inverse, 1, Adjoint::yes})), whole(x, x_other),
            whole(x_at_site_term, x_other)};
  };
  if (form_ == EvenOdd::asymmetric) return pair(y != nullptr ? share(*y) : hopped(x_other, with_site_term), x);

  const Field x_at_site_term = hopped(x_other, {Fused::inverse});
  Field turned = scratch_like(x);
  if (y == nullptr) combine(turned, {{1, x}, {-1, x_at_site_term}});
  m_.apply_site_inverse(turned, y != nullptr ? *y : turned, composed(Adjoint::yes));
  return pair(turned, x_at_site_term);
}

}  // namespace trefoil::detail
