// The gauge action and its force. They check nothing.
#pragma once

#include "gauge/loop_weights.hpp"
#include "trefoil/field/fields.hpp"

namespace trefoil::detail {

/// Adds each site's share to a double for each site, in device memory.
void add_gauge_action(double* density, const GaugeField<double>& u, const WeightOfLoop& weight);

/// P += coefficient times the force
void add_gauge_force(MomentumField<double>& p, double coefficient, const GaugeField<double>& u,
                     const WeightOfLoop& weight);

}  // namespace trefoil::detail
