// Links into which another code has folded the quarks' boundary, as a sign or as phases. docs/conventions.md has the
// rule. Both functions are collective.
#pragma once

#include "trefoil/field/field.hpp"
#include "trefoil/lattice/boundary.hpp"

namespace trefoil::detail {

/// Whether a sign or phase that the links carry in direction mu is meant as the boundary.
inline bool leaves_boundary_to_links(const Theta& theta, int mu) { return theta[3] == 0 && theta[mu] == 0; }

/// The phases that a kernel must put on these links, so that quarks get the boundary that `theta` asks for.
Theta theta_to_apply(const Field& links, Theta theta);

/// Refuses links that are far from SU(3), with the likely cause. A folded sign passes, and so do phases that `theta`
/// leaves to the links.
void require_gauge_field(const Field& links, const Theta& theta);

}  // namespace trefoil::detail
