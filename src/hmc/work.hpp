// What the steps of a trajectory cost, in iterations of CG on a clover Schur operator. Choices that must not depend on
// a clock rest on these. Those of a CPU were timed on two cores, with light quarks on 16^3 x 32 sites. Those of a GPU
// are estimated from the rows of perf_tests on an H100.
#pragma once

#include "exec/device.hpp"

namespace trefoil::detail {

struct WorkTable {
  double multigrid_shared;  ///< the part of an iteration that the members of a batch share
  double multigrid_own;     ///< and the rest
  double multigrid_set_up;
  double multigrid_rebuild;
  double multi_shift_iteration;  ///< in single precision
  double vector_pair;            ///< all that a force needs of one solution
  double shared_force;           ///< the clover term and its derivative
  double plaquette_force;
  double rectangle_force;

  /// For each member of such a batch.
  [[nodiscard]] double multigrid_iteration(double batch) const { return multigrid_own + multigrid_shared / batch; }
  /// To solve M^dagger M x = b, with a share of the set-up.
  [[nodiscard]] double multigrid_per_digit(double batch = 1) const { return 6 * multigrid_iteration(batch); }
};

inline const WorkTable& work_table() {
  static constexpr WorkTable cpu{3, 6, 1400, 32, 2, 1.5, 13, 3, 18};
  static constexpr WorkTable gpu{2.5, 3, 900, 33, 2.2, 2, 8, 2, 10};
  return Device::is_host() ? cpu : gpu;
}

}  // namespace trefoil::detail
