// One fixed, rough gauge transformation g. It is worked out on the host from global coordinates, so it knows each
// site's neighbours without a halo, and shows up a halo that comes from the wrong rank.
#pragma once

#include "trefoil/field/fields.hpp"

namespace trefoil::cli {

/// g(x) U_mu(x) g(x + mu)^dagger
GaugeField<double> transformed(GaugeField<double> u);
/// g(x) F_mu(x) g(x)^dagger
MomentumField<double> transformed(MomentumField<double> force);
/// g(x) psi(x)
SpinorField<double> transformed(SpinorField<double> psi);

}  // namespace trefoil::cli
