// Fields, time slice by time slice. Slices are numbered over the whole lattice.
#pragma once

#include <vector>

#include "trefoil/field/field.hpp"

namespace trefoil::detail {

/// [series][slice]
using SliceSums = std::vector<std::vector<double>>;

/// x^dagger x of each member, summed in double. Collective, like the next.
SliceSums squared_slice_norms(const Field& x);
/// Of `count` numbers for each site, in device memory as [series][site].
SliceSums sum_slices(const Lattice& lattice, const double* densities, int count);

/// Call it on all ranks, whether they hold the slice or not.
void zero_slice(Field& x, int t);

/// Sets x to zero on the slices without quarks. A coarse vector stays as it is.
void confine_quarks(Field& x);
/// The same in a temporary copy, or x itself if there are no such slices.
Field confined(const Field& x);

}  // namespace trefoil::detail
