#pragma once

#include "trefoil/field/fields.hpp"

namespace trefoil {

/// The mean of Re tr P / 3 over all plaquettes: 1 on unit links. Needs a halo radius of 1.
template <FieldReal Real>
double plaquette(const GaugeField<Real>& u);

/// The mean of Re tr U / 3 over all links.
template <FieldReal Real>
double link_trace(const GaugeField<Real>& u);

/// How far the worst link is from SU(3).
struct LinkDeviation {
  double unitarity = 0;    ///< the Frobenius norm of U U^dagger - 1
  double determinant = 0;  ///< abs(det U - 1); 2 where a boundary sign was folded into the links
};

template <FieldReal Real>
LinkDeviation link_deviation(const GaugeField<Real>& u);

}  // namespace trefoil
