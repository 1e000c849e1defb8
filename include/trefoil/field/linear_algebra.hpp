// Sums run over the whole lattice, in double. The fields of one call have the same lattice and parity.
#pragma once

#include <complex>

#include "trefoil/field/fields.hpp"

namespace trefoil {

/// y = a x + b y
template <FieldReal Real>
void axpby(std::complex<double> a, const SpinorField<Real>& x, std::complex<double> b, SpinorField<Real>& y);

/// x^dagger y
template <FieldReal Real>
std::complex<double> inner_product(const SpinorField<Real>& x, const SpinorField<Real>& y);

/// x^dagger x
template <FieldReal Real>
double norm2(const SpinorField<Real>& x);

/// -sum tr(P Q)
template <FieldReal Real>
double inner_product(const MomentumField<Real>& p, const MomentumField<Real>& q);

/// -sum tr P^2: the kinetic energy of a momentum, and the squared Frobenius norm of a force.
template <FieldReal Real>
double norm2(const MomentumField<Real>& p) {
  return inner_product(p, p);
}

}  // namespace trefoil
