#pragma once

#include "trefoil/field/field.hpp"

namespace trefoil::detail {

struct PlaneWeights {
  double space = 1;
  double time = 1;

  bool operator==(const PlaneWeights&) const = default;
};

/// K = sum_{mu<nu} weight gamma_mu gamma_nu F_mu,nu, in double or single. It is zero on slices without quarks.
void compute_clover(Field& k, const Field& u, const PlaneWeights& planes);

}  // namespace trefoil::detail
