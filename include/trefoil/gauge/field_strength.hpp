/// \file
/// Both functions overwrite their output on the sites that it holds, and need links with a halo radius of 1.
#pragma once

#include "trefoil/field/fields.hpp"

namespace trefoil {

/// F_mu,nu(x) = (Q - Q^dagger) / 8, with Q the sum of the four plaquettes around x. The trace is kept.
template <FieldReal Real>
void field_strength(TensorField<Real>& f, const GaugeField<Real>& u);

/// A = 1 - coefficient sum_{mu<nu} gamma_mu gamma_nu F_mu,nu. The usual coefficient is kappa csw.
template <FieldReal Real>
void clover_term(CloverField<Real>& a, const GaugeField<Real>& u, double coefficient);

}  // namespace trefoil
