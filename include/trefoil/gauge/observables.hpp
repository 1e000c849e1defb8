#pragma once

#include "trefoil/field/fields.hpp"

namespace trefoil {

/// The mean of Re tr P / 3 over all plaquettes: 1 on unit links. Needs a halo radius of 1.
template <FieldReal Real>
double plaquette(const GaugeField<Real>& u);

/// The mean of Re tr / 3 over all 2x1 rectangles. Needs a halo radius of 1.
template <FieldReal Real>
double rectangle(const GaugeField<Real>& u);

/// The mean of tr / 3 over the loops that wind once around direction mu.
template <FieldReal Real>
std::complex<double> polyakov_loop(const GaugeField<Real>& u, int mu = 3);

/// From the traceless part F of the clover field strength.
struct CloverObservables {
  double topological_charge = 0;  ///< -sum_x tr(F_xy F_zt - F_xz F_yt + F_xt F_yz) / (4 pi^2)
  double energy_density = 0;      ///< the mean over x of -sum_{mu<nu} tr F_mu,nu^2
};

/// Needs a halo radius of 1.
template <FieldReal Real>
CloverObservables clover_observables(const GaugeField<Real>& u);

/// The mean of Re tr U / 3 over all links.
template <FieldReal Real>
double link_trace(const GaugeField<Real>& u);

/// How far the worst link is from SU(3).
struct LinkDeviation {
  double unitarity = 0;    ///< the Frobenius norm of U U^dagger - 1
  double determinant = 0;  ///< abs(det U - 1); 2 where a boundary sign was folded into the links
};

/// Each of the two is the largest over the whole lattice.
template <FieldReal Real>
LinkDeviation link_deviation(const GaugeField<Real>& u);

}  // namespace trefoil
