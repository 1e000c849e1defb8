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

}  // namespace trefoil::test
