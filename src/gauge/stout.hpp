#pragma once

#include <cmath>
#include <string>

#include "core/collective.hpp"
#include "trefoil/core/error.hpp"
#include "trefoil/gauge/smearing.hpp"

namespace trefoil::detail {

inline constexpr int max_stout_steps = 64;

/// Collective.
inline void require_valid(const Communicator& comm, const StoutSmearing& smearing) {
  agree(comm, [&] {
    if (!(std::abs(smearing.rho) <= 1)) {
      throw Error("stout smearing: rho is " + std::to_string(smearing.rho) + ", not between -1 and 1");
    }
    if (smearing.steps < 0 || smearing.steps > max_stout_steps) {
      throw Error("stout smearing takes 0 to " + std::to_string(max_stout_steps) + " steps, not " +
                  std::to_string(smearing.steps));
    }
  });
}

/// Turns a force on the links after one step of stout smearing into that on the links `u` before it.
void pull_back_stout(MomentumField<double>& force, const GaugeField<double>& u, double rho);

}  // namespace trefoil::detail
