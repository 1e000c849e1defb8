/// \file
/// The two ends of a propagator from a point.
#pragma once

#include <vector>

#include "trefoil/field/fields.hpp"

namespace trefoil {

/// Sets member i of b to the unit vector with 3 spin + colour = first + i, at the global coordinates `site`. The field
/// passes through the host.
template <FieldReal Real>
void set_point_source(SpinorField<Real>& b, const Coordinates& site, int first = 0);

/// x^dagger x on each time slice of the whole lattice, summed over a batch. For 12 point sources, it is the pion.
template <FieldReal Real>
std::vector<double> time_slice_norm2(const SpinorField<Real>& x);

}  // namespace trefoil
