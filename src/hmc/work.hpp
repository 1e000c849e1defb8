// What the steps of a trajectory cost, in iterations of CG on a clover Schur operator. Choices that must not depend on
// a clock rest on these. Those of a CPU were timed on two cores, with light quarks on 16^3 x 32 sites. Those of a GPU
// are estimated from the rows of perf_tests on an H100.
#pragma once

#include "exec/device.hpp"

namespace trefoil::detail {

struct WorkTable {
  double multigrid_iteration;
  double multigrid_set_up;
  double multigrid_rebuild;
  double multi_shift_iteration;  ///< in single precision
  double vector_pair;            ///< all that a force needs of one solution
  double shared_force;           ///< the clover term and its derivative
  double plaquette_force;
  double rectangle_force;

  /// To solve M^dagger M x = b, with a share of the set-up.
  [[nodiscard]] double multigrid_per_digit() const { return 6 * multigrid_iteration; }
};

inline const WorkTable& work_table() {
  static constexpr WorkTable cpu{9, 1400, 32, 2, 1.5, 13, 3, 18};
  static constexpr WorkTable gpu{7.5, 1100, 33, 1.7, 2, 8, 2, 10};
  return Device::is_host() ? cpu : gpu;
}

}  // namespace trefoil::detail
