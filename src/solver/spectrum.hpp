#pragma once

#include "solver/operator.hpp"

namespace trefoil::detail {

/// The least and the largest eigenvalue of M^dagger M, to a few per cent from inside. `r` is a vector of M to work in.
std::array<double, 2> spectrum_ends(Operator& m, Field& r, int max_iterations);

}  // namespace trefoil::detail
