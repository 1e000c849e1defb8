#pragma once

#include <optional>

#include "solver/operator.hpp"

namespace trefoil::detail {

/// The least and the largest eigenvalue of M^dagger M, to a few per cent from inside. M acts on fields `like` that.
/// Nothing if the iterations do not suffice.
std::optional<std::array<double, 2>> spectrum_ends(Operator& m, const Field& like, int max_iterations);

}  // namespace trefoil::detail
