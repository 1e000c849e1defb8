#pragma once

#include <cmath>
#include <string>

#include "core/collective.hpp"
#include "lattice/state.hpp"
#include "trefoil/core/error.hpp"
#include "trefoil/gauge/smearing.hpp"

namespace trefoil::detail {

inline constexpr int max_stout_steps = 64;

inline constexpr int all_directions = 15;

/// Bit mu is set if it smears that direction.
inline int direction_bits(const StoutSmearing& smearing) {
  int bits = 0;
  for (int mu = 0; mu < 4; ++mu) bits |= smearing.directions[mu] ? 1 << mu : 0;
  return bits;
}

/// Collective.
inline void require_valid(const Lattice& lattice, const StoutSmearing& smearing) {
  agree(lattice.communicator(), [&] {
    if (direction_bits(smearing) != all_directions) require_periodic(lattice, "smearing in some directions only");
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
void pull_back_stout(MomentumField<double>& force, const GaugeField<double>& u, const StoutSmearing& smearing);

}  // namespace trefoil::detail
