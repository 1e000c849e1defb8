#pragma once

#include <string>

#include "trefoil/ensemble/history.hpp"
#include "trefoil/ensemble/measurements.hpp"

namespace trefoil::cli {

/// The plaquette and delta H against the trajectory, as SVG.
std::string plot(const ChainHistory& history);

/// One curve as SVG: a line if it has no errors, and otherwise points with their bars.
std::string figure(const Curve& curve);

/// Text, as it stands in HTML or SVG.
std::string escaped(const std::string& text);

}  // namespace trefoil::cli
