#pragma once

#include <cmath>
#include <span>

#include "trefoil/measure/mesons.hpp"

namespace trefoil::detail {

/// NaN where pp is not positive.
inline double pcac_mass(std::span<const double> pp, std::span<const double> ap, int t) {
  const std::size_t slices = pp.size();
  return pp[t] > 0 ? (ap[(t + 1) % slices] - ap[(t + slices - 1) % slices]) / (4 * pp[t]) : NAN;
}

/// Empty if that formula holds.
inline std::string why_no_pcac_mass(const DiracParameters& quarks, const MesonOptions& options,
                                    bool has_anisotropic_links = false) {
  if (quarks.epsilon) return "its formula does not hold for a doublet";
  if (has_anisotropic_links || quarks.space_hop != 1 || quarks.csw_t.value_or(quarks.csw) != quarks.csw)
    return "its formula does not hold on an anisotropic lattice";
  return options.smears_sink && options.smearing.steps > 0 ? "its formula needs a sink that is not smeared" : "";
}

}  // namespace trefoil::detail
