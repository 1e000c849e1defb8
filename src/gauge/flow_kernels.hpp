// They check nothing.
#pragma once

#include "field/time_slices.hpp"

namespace trefoil::detail {

/// a = step Z + keep before, and out = exp(a) in, where Z is minus the force of the flow. `before` may be null or `a`.
struct FlowStage {
  double step;
  double keep;
  const Field* before;
  double anisotropy;
};

/// The links have 18 reals in double, and `out` is not `in`.
void launch_flow_stage(Field& out, Field& a, const Field& in, const FlowStage& stage);

/// The five lists of FlowSlices, but each temporal plaquette counts for the slice where it starts.
SliceSums sum_flow_densities(const Field& links, const Field& field_strength);

}  // namespace trefoil::detail
