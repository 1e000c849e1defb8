// The keys of a table `action` that state its physics.
#pragma once

#include "ensemble/action_table.hpp"

namespace trefoil::detail {

void read_gauge_couplings(ActionEntry& action, const TomlTable& table, const ActionContext& context);
/// For the kind that the action has.
void read_quark_couplings(ActionEntry& action, const TomlTable& table, const ActionContext& context);

}  // namespace trefoil::detail
