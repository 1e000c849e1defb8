// What a file of kernels on fields includes.
#pragma once

#include "field/accessor.hpp"
#include "field/checks.hpp"
#include "lattice/launch.hpp"

namespace trefoil::detail {

/// All sites and parts of a field.
inline Sites sites_of(const Field& field) { return {field.lattice(), field.parity(), field.data().parts}; }

}  // namespace trefoil::detail
