// Thermalised links at beta 6, and light quarks on them.
#pragma once

#include "support/support.hpp"

namespace trefoil::test {

inline constexpr DiracParameters light{.kappa = 0.134, .csw = 1.769, .even_odd = EvenOdd::symmetric};
inline constexpr Coordinates quenched_extents{8, 8, 8, 16};

inline GaugeField<double> thermalised(const Lattice& lattice) {
  GaugeField<double> u(lattice);
  for (int sweep = 0; sweep < 20; ++sweep) heatbath_sweep(u, sweep, {.beta = 6.0, .seed = 1, .over_relaxations = 1});
  return u;
}

/// The same links on every call. All ranks must make the first.
inline GaugeField<double> quenched(const Lattice& lattice = make_lattice(quenched_extents)) {
  static const Global links = gather(thermalised(lattice));
  GaugeField<double> u(lattice);
  scatter(u, links);
  return u;
}

/// Whether the grid of this run cuts a lattice into whole blocks of `block` sites each way.
inline bool grid_fits(const Coordinates& extents, int block = 2) {
  for (int mu = 0; mu < 4; ++mu) {
    if (extents[mu] % (block * grid()[mu]) != 0) return false;
  }
  return true;
}

}  // namespace trefoil::test
