// What a file is, from its first bytes.
#pragma once

#include "io/layout.hpp"

namespace trefoil::detail {

/// The layouts that the header of a gauge file allows. `extents` serve a file that states none.
std::vector<Layout> recognise(InputFile& file, const std::optional<Coordinates>& extents);

}  // namespace trefoil::detail
