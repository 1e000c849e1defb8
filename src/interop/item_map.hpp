// The reals of a link, a momentum or a spinor in a caller's array, and those of Trefoil's matrix, as linear maps of
// each other.
#pragma once

#include "trefoil/interop/array_layout.hpp"

namespace trefoil::detail {

enum class Kind { link, momentum, spinor };

/// [i][j] is the weight of input j in output i.
using RealMap = std::vector<std::vector<double>>;

struct ItemMaps {
  RealMap inward;   ///< from the array's reals to the matrix's
  RealMap outward;  ///< back; padding becomes zero
};

/// Refuses a layout that cannot hold every value of that kind, or holds one in two ways.
ItemMaps item_maps(Kind kind, const ArrayLayout& layout);

}  // namespace trefoil::detail
