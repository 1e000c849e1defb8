#pragma once

#include <cstdint>
#include <functional>

#include "trefoil/field/fields.hpp"

namespace trefoil {

/// The finite difference of `derivative_error`.
struct DerivativeCheckOptions {
  double step = 1e-3;      ///< the links move to exp(eps X) U, with eps = +-step and +-2 step
  std::uint64_t seed = 1;  ///< of the direction
};

/// Compares a force at `u` with the fourth-order difference of its action along a Gaussian direction. Returns the
/// gap relative to the slope, or to the typical slope of such directions if that is larger. A right force gives
/// 1e-7 or less, unless the operator is nearly singular and needs a smaller step.
///
/// `action` is called four times, on a moved copy of the links.
double derivative_error(const GaugeField<double>& u, const MomentumField<double>& force,
                        const std::function<double(const GaugeField<double>&)>& action,
                        const DerivativeCheckOptions& options = {});

}  // namespace trefoil
