/// \file
/// Sums run over the whole lattice, and over a batch. The fields of one call have the same lattice, parity and batch
/// size.
#pragma once

#include <complex>

#include "trefoil/field/fields.hpp"

namespace trefoil {

/// y = a x + b y
template <FieldStorage Stored>
void axpby(SpinorField<Stored>& y, std::complex<double> a, const SpinorField<Stored>& x, std::complex<double> b);

/// x^dagger y
template <FieldStorage Stored>
std::complex<double> inner_product(const SpinorField<Stored>& x, const SpinorField<Stored>& y);

/// x^dagger x
template <FieldStorage Stored>
double norm2(const SpinorField<Stored>& x) {
  return inner_product(x, x).real();
}

/// Q = a P + b Q
template <FieldReal Real>
void axpby(MomentumField<Real>& q, double a, const MomentumField<Real>& p, double b);

/// -sum tr(P Q)
template <FieldReal Real>
double inner_product(const MomentumField<Real>& p, const MomentumField<Real>& q);

/// -sum tr P^2: the kinetic energy of a momentum, and the squared Frobenius norm of a force.
template <FieldReal Real>
double norm2(const MomentumField<Real>& p) {
  return inner_product(p, p);
}

}  // namespace trefoil
