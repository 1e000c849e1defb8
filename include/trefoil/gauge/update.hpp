#pragma once

#include "trefoil/field/fields.hpp"
#include "trefoil/lattice/boundary.hpp"

namespace trefoil {

/// U <- exp(step P) U, with an exponential that is exact to rounding.
template <FieldReal Real>
void update_links(GaugeField<Real>& u, double step, const MomentumField<Real>& p);

/// Moves each link onto SU(3): its first two rows are made orthonormal, and the third is rebuilt from them.
/// This is for rounding errors. Links whose determinant is further than 0.1 from 1 are refused.
template <FieldReal Real>
void project_su3(GaugeField<Real>& u);

/// Undoes an antiperiodic sign that another code has folded into the links: in each direction in which all links that
/// cross the boundary have a determinant near -1, it negates them. Returns 1 for those directions, which is the theta
/// that stands for the sign.
template <FieldReal Real>
Theta remove_boundary_signs(GaugeField<Real>& u);

/// Sets the links that the lattice's boundary fixes, and zeroes those that are absent. New, random, projected and
/// smeared links have those values already.
template <FieldReal Real>
void impose_boundary(GaugeField<Real>& u);

}  // namespace trefoil
