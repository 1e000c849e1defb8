#pragma once

#include "trefoil/field/field.hpp"

namespace trefoil::detail {

/// Fills the halo of each parity that was written since its last exchange.
void refresh_halo(const Field& field);

}  // namespace trefoil::detail
