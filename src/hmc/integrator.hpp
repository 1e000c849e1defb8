// The order of the updates in a nested integrator.
#pragma once

#include "trefoil/hmc/hmc.hpp"

namespace trefoil::detail {

/// What an integrator moves.
class Dynamics {
 public:
  virtual ~Dynamics() = default;

  /// P -= steps[l] F_l for each level l.
  virtual void kick(const std::vector<double>& steps) = 0;
  /// P -= step F_l, with the force taken at the links exp(-displacement F_l) U.
  virtual void displaced_kick(int level, double step, double displacement) = 0;
  /// U <- exp(step P) U
  virtual void drift(double step) = 0;
};

/// The shares of a step that go to a kick, a drift, a kick and so on.
std::vector<double> shares(Integrator integrator);

/// Kicks that meet at the same links are merged, across levels too. A negative length reverses a positive one.
void integrate(Dynamics& dynamics, const std::vector<IntegratorLevel>& levels, double length);

}  // namespace trefoil::detail
