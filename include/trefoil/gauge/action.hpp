/// \file
/// The couplings of gauge actions, which are sums of weights times 1 - Re tr loop / 3.
#pragma once

#include "trefoil/lattice/boundary.hpp"

namespace trefoil {

/// Plaquettes weigh beta (1 - 8 c1), and 2x1 rectangles beta c1. With a boundary, only the loops between its ends
/// count.
struct GaugeCouplings {
  double beta = 0;  ///< 6 over the squared coupling
  double c1 = 0;    ///< 0 for Wilson's action
  /// On an open end, spatial loops weigh cg / 2. At a fixed one, the temporal plaquettes that touch it weigh cg, and
  /// each of them also enters squared, with the weight c1 / 2, in place of the rectangle that would cross.
  PerEnd cg{1, 1};
};

/// An anisotropic action, by the weight of each kind of loop. It needs a periodic lattice.
struct LoopWeights {
  double space_plaquette = 0;  ///< in the planes xy, xz and yz
  double time_plaquette = 0;   ///< in the others
  double space_rectangle = 0;  ///< without a step in time
  double wide_rectangle = 0;   ///< two steps in space, and one in time
  double tall_rectangle = 0;   ///< one step in space, and two in time
};

}  // namespace trefoil
