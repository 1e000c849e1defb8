// What host code asks of the dense kernels.
#pragma once

#include <optional>

#include "dense/matrix.hpp"
#include "exec/device.hpp"
#include "trefoil/dense/tile_product.hpp"

namespace trefoil::detail {

/// Refuses tensor cores where there are none.
void require_product(TileProduct product);

/// Inverts the square matrix, in panels, on each of `sites` sites. Rows and columns beyond the `colours` of a chirality
/// are zero. Returns a site whose matrix is singular, if there is one.
template <class Real>
std::optional<int> invert_matrices(Device& device, const MatrixArray& to, const MatrixArray& from, int sites,
                                   int colours);

}  // namespace trefoil::detail
