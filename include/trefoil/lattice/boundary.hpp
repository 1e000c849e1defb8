#pragma once

#include <array>

namespace trefoil {

/// Boundary conditions of spinors: psi(x + L mu) = exp(i pi theta_mu) psi(x).
using Theta = std::array<double, 4>;

/// In time, and periodic in space.
inline constexpr Theta antiperiodic{0, 0, 0, 1};
/// In all four directions.
inline constexpr Theta periodic{0, 0, 0, 0};

}  // namespace trefoil
