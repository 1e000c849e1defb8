#pragma once

#include "trefoil/field/field.hpp"
#include "trefoil/lattice/boundary.hpp"

namespace trefoil::detail {

/// centre + the sum over mu from `first` up to, but without, `end` of (forward shift + backward shift), with weights.
struct CovariantSum {
  int first;
  int end;
  double forward;
  double backward;
  double centre = 0;
};

/// out = sum in. It checks only the halo radius.
void launch_covariant_sum(Field& out, const Field& u, const Field& in, const CovariantSum& sum, const Theta& theta);

}  // namespace trefoil::detail
