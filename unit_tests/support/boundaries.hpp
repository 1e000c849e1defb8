// The boundaries of the reference values.
#pragma once

#include "support/support.hpp"

namespace trefoil::test {

inline constexpr std::array bounded_kinds{BoundaryKind::open, BoundaryKind::sf, BoundaryKind::open_sf};

inline TimeBoundary boundary_of_kind(BoundaryKind kind) { return {kind, {-1.0, 0.1, -2.9, 1.0}}; }

inline constexpr GaugeCouplings bounded_gauge{3.4, symanzik_c1, {1.1, 0.95}};
inline constexpr DiracParameters bounded_quarks{
    .kappa = 0.125, .csw = 1.3, .theta = {0.3, -0.5, 0.2, 0}, .cf = {0.9, 1.05}};

}  // namespace trefoil::test
