#pragma once

#include "ensemble/run_file.hpp"
#include "ensemble/table.hpp"

namespace trefoil::detail {

/// What the rest of the file says, as far as it is known.
struct ActionContext {
  std::optional<Coordinates> extents{};
  std::optional<BoundaryKind> boundary{};
  int levels = 0;
};

/// One table `action`. It gives several entries only for the kind `quarks`.
std::vector<ActionEntry> read_action(const TomlEntry& entry, const ActionContext& context);

}  // namespace trefoil::detail
