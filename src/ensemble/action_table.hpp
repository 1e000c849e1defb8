#pragma once

#include "ensemble/run_file.hpp"
#include "ensemble/table.hpp"

namespace trefoil::detail {

/// Reads one [[action]] of a run file with so many levels, and with these extents if it states them.
ActionEntry read_action(const TomlEntry& entry, int levels, const std::optional<Coordinates>& extents);

}  // namespace trefoil::detail
