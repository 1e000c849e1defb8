#pragma once

#include "trefoil/dirac/clover_dirac.hpp"

namespace trefoil::detail {

/// A quick proof that a real determinant of the full operator is positive, which most links allow. False says nothing.
bool gaps_show_positive_determinant(const CloverDirac<double>& m);

}  // namespace trefoil::detail
