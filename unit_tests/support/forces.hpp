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

}  // namespace trefoil::test
