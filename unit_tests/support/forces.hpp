#pragma once

#include "support/support.hpp"

namespace trefoil::test {

inline MomentumField<double> force_of(const std::vector<TermPtr>& terms, const Lattice& lattice,
                                      double coefficient = 1) {
  MomentumField<double> p(lattice);
  ForceAccumulator force(p);
  for (const TermPtr& term : terms) force.add(*term, coefficient);
  force.finish();
  return p;
}

inline double action_of(const std::vector<TermPtr>& terms, const Lattice& lattice) {
  ActionSum sum(lattice);
  for (const TermPtr& term : terms) term->add_action(sum);
  return sum.value();
}

/// How far the force of terms on `u` is from a finite difference of their action. It leaves `u` as it was.
inline double slope_error(const std::vector<TermPtr>& terms, GaugeField<double>& u) {
  const auto start = u;
  for (std::size_t i = 0; i < terms.size(); ++i) terms[i]->refresh(i);
  const double error =
      derivative_error(start, force_of(terms, u.lattice(), -0.5), [&](const GaugeField<double>& moved) {
        copy(u, moved);
        return -0.5 * action_of(terms, u.lattice());
      });
  copy(u, start);
  return error;
}

/// Makes `u` constant and diagonal, and returns the slope of the action in its angle. On such links all operators
/// commute. The terms get the same Gaussian field eta, so a weight det w has the action eta^dagger (w_before / w) eta,
/// and the slopes of weights add up just if the weights multiply.
inline double slope_on_constant_links(const std::vector<TermPtr>& terms, GaugeField<double>& u) {
  const auto set_angle = [&](double angle) {
    Global links(36 * u.lattice().volume());
    for (std::size_t at = 0; at < links.size(); at += 9) {
      for (int colour = 0; colour < 3; ++colour) links[at + 4 * colour] = std::polar(1.0, angle * (colour - 1));
    }
    scatter(u, links);
  };
  set_angle(0.3);
  for (const TermPtr& term : terms) term->refresh(7);
  set_angle(0.3001);
  const double above = action_of(terms, u.lattice());
  set_angle(0.2999);
  return (above - action_of(terms, u.lattice())) / 2e-4;
}

}  // namespace trefoil::test
