// The reals of a link, a momentum or a spinor in a caller's array, and those of Trefoil's matrix, as linear maps of
// each other.
#pragma once

#include "trefoil/io/array_layout.hpp"

namespace trefoil::detail {

enum class Kind { link, momentum, spinor };

/// [i][j] is the weight of input j in output i.
using RealMap = std::vector<std::vector<double>>;

/// From the array's reals to the matrix's.
RealMap import_map(Kind kind, const ArrayLayout& layout);

/// The least-squares inverse, which sets unused inputs to zero. It refuses a map that loses any other.
RealMap inverse(const RealMap& map);

}  // namespace trefoil::detail
