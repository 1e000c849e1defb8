// The kernels of molecular dynamics. They check nothing.
#pragma once

#include "trefoil/field/fields.hpp"

namespace trefoil::detail {

/// The largest Frobenius norm of the difference of two links.
double largest_difference(const Field& u, const Field& v);

/// A temporary that starts as zero.
MomentumField<double> zero_momentum(const Lattice& lattice);

}  // namespace trefoil::detail
