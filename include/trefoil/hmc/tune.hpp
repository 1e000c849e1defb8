/// \file
/// Choosing the levels, integrators and steps for any action terms. docs/tuning.md describes the method.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "trefoil/hmc/hmc.hpp"

namespace trefoil {

/// How a tuner learns what a term costs.
enum class Costs {
  timed,    ///< by the clock, so it suits this machine, and may choose otherwise another time
  counted,  ///< by `ActionTerm::work`, so the same links always give the same choices
};

/// What a tuner aims at, and how hard it tries.
struct TuneOptions {
  double acceptance = 0.8;  ///< the least that the forecast may be; from 0.1 to 0.99
  /// About how many real trajectories check the forecast. By default 40, and down to 4 on a large lattice.
  std::optional<int> trajectories{};
  Costs costs = Costs::timed;  ///< of the terms
  /// Called on all ranks with each step of the work. It must throw on all or on none.
  std::function<void(const std::string& text)> progress{};
};

/// What a tuner expects of its choices.
struct Forecast {
  double acceptance = 0;  ///< fitted to the delta H of real trajectories
  double seconds = 0;     ///< of a trajectory: the mean of those that ran with the final choices
  int trajectories = 0;   ///< how many of those there were. None was unstable.
  /// If not, the links are far from equilibrium. The steps are then much finer than the acceptance needs, and the
  /// choices should be made again after the thermalisation.
  bool in_equilibrium = true;
};

/// The result of `tune_levels`.
struct TunedLevels {
  std::vector<IntegratorLevel> levels;  ///< with the terms in them, ready for `Hmc`
  Forecast forecast;                    ///< for those levels
};

/// The cheapest levels that reach the acceptance, for trajectories of that length. The terms are built on `u`, and are
/// the whole action. The links change during the call, and are as they were after it. Collective.
TunedLevels tune_levels(GaugeField<double>& u, const std::vector<TermPtr>& terms, double length,
                        const TuneOptions& options = {});

}  // namespace trefoil
