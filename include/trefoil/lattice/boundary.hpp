#pragma once

#include <array>

namespace trefoil {

/// How a lattice of N time slices ends. Space is always periodic.
enum class BoundaryKind {
  periodic,  ///< quarks gain the phase of their theta
  open,      ///< at t = 0 and N - 1. The time links of the last slice are absent, and are stored as zeros.
  sf,        ///< Schroedinger functional: the spatial links at t = 0 and N are fixed. Slice N is not stored.
  open_sf,   ///< open at t = 0, and fixed at t = N
};

/// All of them.
inline constexpr std::array boundary_kinds{BoundaryKind::periodic, BoundaryKind::open, BoundaryKind::sf,
                                           BoundaryKind::open_sf};

/// The boundary of a lattice in time. Unless it is periodic, quarks live only between its two ends.
struct TimeBoundary {
  BoundaryKind kind = BoundaryKind::periodic;  ///< of both ends
  /// A and B at t = 0, then at t = N. A fixed link along k is diag(exp(i A / L_k), exp(i B / L_k), the inverse of their
  /// product).
  std::array<double, 4> sf_angles{};

  /// In every member.
  bool operator==(const TimeBoundary&) const = default;
};

/// As the enumerator is spelt.
const char* boundary_name(BoundaryKind kind);

/// A number for the first end in time, and one for the last.
using PerEnd = std::array<double, 2>;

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
