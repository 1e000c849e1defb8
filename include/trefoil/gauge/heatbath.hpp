#pragma once

#include <cstdint>
#include <limits>

#include "trefoil/field/random.hpp"

namespace trefoil {

/// The coupling and the algorithm of `heatbath_sweep`.
struct HeatbathOptions {
  double beta = std::numeric_limits<double>::quiet_NaN();  ///< must be given
  /// One serves all sweeps of a run. Give it to repeat a run; the first rank's is used.
  std::uint64_t seed = fresh_seed();
  int over_relaxations = 4;  ///< passes over all links, after the heatbath
};

/// One sweep of the quenched Wilson action, beta sum (1 - Re tr P / 3): a Cabibbo-Marinari heatbath on every link,
/// and then the over-relaxations. The random numbers depend on the seed and on `sweep`, which must differ from call
/// to call, but not on the rank grid. The links must be in SU(3) to 1e-3, and need a halo radius of 1.
template <FieldReal Real>
void heatbath_sweep(GaugeField<Real>& u, int sweep, const HeatbathOptions& options);

}  // namespace trefoil
