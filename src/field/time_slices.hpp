// Spinor fields, time slice by time slice. Slices are numbered over the whole lattice.
#pragma once

#include <vector>

#include "trefoil/field/field.hpp"

namespace trefoil::detail {

/// x^dagger x as [member][slice], summed in double. Collective.
std::vector<std::vector<double>> squared_slice_norms(const Field& x);

/// Call it on all ranks, whether they hold the slice or not.
void zero_slice(Field& x, int t);

}  // namespace trefoil::detail
