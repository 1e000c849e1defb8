// The prolongator P and its kernels. `Vector` is a spinor Field or coarse Matrices. Nothing here checks its input.
#pragma once

#include "multigrid/matrices.hpp"
#include "trefoil/multigrid/tile_product.hpp"

namespace trefoil::detail {

/// On each fine site and chirality, a matrix with a column for each vector.
inline MatrixShape basis_shape(int rows, int vectors, Precision precision) {
  return {2, rows, padded(vectors), vectors, precision};
}

/// The entries of a chirality of a spinor.
inline constexpr int spinor_rows = 6;

struct Basis : Blocking {
  /// Uninitialised. `colours` are those of the fine level, or 0 for spinors. Collective.
  Basis(const Blocking& blocking, int colours, int vectors, Precision precision)
      : Blocking(blocking),
        fine_colours(colours),
        v(fine, basis_shape(colours == 0 ? spinor_rows : padded(colours), vectors, precision), "null vectors",
          Lifetime::own) {}

  int fine_colours;
  Matrices v;
};

/// Sets P from a batch of vectors on all sites, by Gram-Schmidt on each block and chirality.
template <class Vector>
void orthonormalise(const Basis& p, const Vector& vectors, TileProduct product);

/// A factor for each chirality.
using Chiral = std::array<double, 2>;

/// coarse = factor P^dagger fine, where `fine` counts as zero on the sites that it lacks.
template <class Vector>
void restrict_field(const Matrices& coarse, const Basis& p, const Vector& fine, const Chiral& factor = {1, 1});

/// fine = P factor coarse, on the sites of `fine`.
template <class Vector>
void prolong_field(Vector& fine, const Basis& p, const Matrices& coarse, const Chiral& factor = {1, 1});

}  // namespace trefoil::detail
