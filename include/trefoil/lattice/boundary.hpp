#pragma once

#include <array>

namespace trefoil {

/// Boundary conditions of spinors: psi(x + L mu) = exp(i pi theta_mu) psi(x).
///
/// Some codes fold a sign into the links that cross the boundary. Operators and shifts recognise that sign and undo
/// it, so theta is the boundary on those links too. The exception is a theta of 0 in time, which says that the links
/// bring their own boundary: then their signs and phases stand in each direction whose theta is 0.
using Theta = std::array<double, 4>;

/// In time, and periodic in space.
inline constexpr Theta antiperiodic{0, 0, 0, 1};
/// In all four directions.
inline constexpr Theta periodic{0, 0, 0, 0};

}  // namespace trefoil
