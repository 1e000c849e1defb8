#pragma once

#include "lattice/exchange.hpp"
#include "trefoil/field/field.hpp"

namespace trefoil::detail {

/// Fills the halo of each parity that was written since its last exchange. It calls `meanwhile` once x is done.
void refresh_halo(
    const Field& field, const Meanwhile& meanwhile = [] {});

}  // namespace trefoil::detail
