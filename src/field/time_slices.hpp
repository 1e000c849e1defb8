// Spinor fields, time slice by time slice. Slices are numbered over the whole lattice.
#pragma once

#include <vector>

#include "trefoil/field/field.hpp"

namespace trefoil::detail {

/// x^dagger x as [member][slice], summed in double. Collective.
std::vector<std::vector<double>> squared_slice_norms(const Field& x);

/// Call it on all ranks, whether they hold the slice or not.
void zero_slice(Field& x, int t);

/// Sets x to zero on the slices without quarks. A coarse vector stays as it is.
void confine_quarks(Field& x);
/// The same in a temporary copy, or x itself if there are no such slices.
Field confined(const Field& x);

}  // namespace trefoil::detail
