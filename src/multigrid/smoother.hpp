#pragma once

#include "solver/gmres.hpp"

namespace trefoil::detail {

/// The smoother of the fine level, for one solve: a polynomial in 1 - D, of one degree more than its steps of GMRES.
///
/// The polynomial that GMRES finds hardly changes from one cycle to the next. So most cycles take the last one, by
/// Horner's scheme, which keeps no basis and needs no sums.
class Smoother {
 public:
  explicit Smoother(int steps) : steps_(steps) {}

  /// out = x + D^-1 r, roughly, where r is what a coarse correction has left of b. It may change x.
  void add(Field& out, Field& x, const Complement& complement, const Field& r, const Field& b);

  /// What the next coarse correction should be multiplied by. It falls short on the low modes, and a cycle's residual
  /// shows by how much.
  [[nodiscard]] double over_correction() const { return over_correction_; }

 private:
  void add_by_gmres(Field& x, const Complement& complement, const Field& r, const Field& b);

  int steps_;
  int cycles_ = 0;
  double over_correction_ = 1;
  std::vector<double> polynomial_;  ///< the factors of the powers, if they are fit for other residuals
};

}  // namespace trefoil::detail
