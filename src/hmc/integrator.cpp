#include "hmc/integrator.hpp"

#include <algorithm>

namespace trefoil::detail {

// Omelyan, Mryglod and Folk found the irrational ones.
std::vector<double> shares(Integrator integrator) {
  constexpr double lambda = 0.1931833275037836;
  constexpr double r1 = 0.08398315262876693;
  constexpr double r2 = 0.2539785108410595;
  constexpr double r3 = 0.6822365335719091;
  constexpr double r4 = -0.03230286765269967;
  switch (integrator) {
    case Integrator::leapfrog: return {0.5, 1, 0.5};
    case Integrator::omelyan: return {lambda, 0.5, 1 - 2 * lambda, 0.5, lambda};
    case Integrator::omelyan4: return {r1, r2, r3, r4, 0.5 - r1 - r3, 1 - 2 * (r2 + r4), 0.5 - r1 - r3, r4, r3, r2, r1};
    default: return {1.0 / 6, 0.5, 2.0 / 3, 0.5, 1.0 / 6};
  }
}

namespace {

class Nest {
 public:
  Nest(Dynamics& dynamics, const std::vector<IntegratorLevel>& levels)
      : dynamics_(dynamics), levels_(levels), kicks_(levels.size()) {}

  void advance(std::size_t l, double length) {
    if (l == levels_.size()) {
      flush();
      return dynamics_.drift(length);
    }
    const std::vector<double> parts = shares(levels_[l].integrator);
    const double dt = length / levels_[l].steps;
    for (int step = 0; step < levels_[l].steps; ++step) {
      for (std::size_t k = 0; k < parts.size(); ++k) {
        if (k % 2 == 1) {
          advance(l + 1, parts[k] * dt);
        } else if (k == 2 && levels_[l].integrator == Integrator::force_gradient) {
          // The displacement stands in for the gradient of the squared force, after Yin and Mawhinney.
          dynamics_.displaced_kick(static_cast<int>(l), parts[k] * dt, dt * dt / 24);
        } else {
          kicks_[l] += parts[k] * dt;
        }
      }
    }
  }

  void flush() {
    dynamics_.kick(kicks_);
    std::fill(kicks_.begin(), kicks_.end(), 0);
  }

 private:
  Dynamics& dynamics_;
  const std::vector<IntegratorLevel>& levels_;
  std::vector<double> kicks_;  ///< that are due at the present links
};

}  // namespace

void integrate(Dynamics& dynamics, const std::vector<IntegratorLevel>& levels, double length) {
  Nest nest(dynamics, levels);
  nest.advance(0, length);
  nest.flush();
}

}  // namespace trefoil::detail
