#pragma once

#include "trefoil/field/fields.hpp"

namespace trefoil::detail {

/// `plaquette` to its last bits on a lattice of any size, for headers that openQCD and Grid check that closely. It is
/// slower, since its sum visits the sites in an order that loses their neighbours from the cache.
///
/// With a boundary it follows openQCD: the sum includes a fixed slice N, and is divided as on a periodic lattice.
double header_plaquette(const GaugeField<double>& u);

}  // namespace trefoil::detail
