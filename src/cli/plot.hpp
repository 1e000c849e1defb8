#pragma once

#include <string>

#include "trefoil/ensemble/history.hpp"

namespace trefoil::cli {

/// The plaquette and delta H against the trajectory, as SVG.
std::string plot(const ChainHistory& history);

}  // namespace trefoil::cli
