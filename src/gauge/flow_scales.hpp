#pragma once

#include "trefoil/gauge/flow.hpp"

namespace trefoil::detail {

/// Whether t^2 E and its slope have passed `reach` times 0.3, with a point to spare for the interpolation.
bool has_passed_scales(const FlowReport& report, double reach);

}  // namespace trefoil::detail
