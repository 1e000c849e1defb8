#pragma once

#include "trefoil/field/field.hpp"

namespace trefoil::detail {

/// Follows each kernel that writes a force. An absent link needs no such help, since its force has it as a factor.
void zero_on_fixed_links(Field& p);

}  // namespace trefoil::detail
