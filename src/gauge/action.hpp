// The gauge action and its force. They check nothing.
#pragma once

#include "trefoil/field/fields.hpp"

namespace trefoil::detail {

/// The weights of 1 - Re tr / 3 in a gauge action.
struct LoopWeights {
  double plaquette;
  double rectangle;
};

/// Adds each site's share to a double for each site, in device memory.
void add_gauge_action(double* density, const GaugeField<double>& u, const LoopWeights& weights);

/// P += the force
void add_gauge_force(MomentumField<double>& p, const GaugeField<double>& u, const LoopWeights& weights);

}  // namespace trefoil::detail
