// What a file is, from its first bytes.
#pragma once

#include "io/layout.hpp"

namespace trefoil::detail {

/// The layouts that the header of a gauge file allows. `extents` serve a file that states none.
std::vector<Layout> recognise(InputFile& file, const std::optional<Coordinates>& extents);

/// Whether replacing this file could destroy a gauge configuration. That holds also for one that is damaged or
/// compressed, and for a file that cannot be read. It does not hold for a force, although that has the shape of links.
bool may_hold_links(const std::filesystem::path& path);

}  // namespace trefoil::detail
