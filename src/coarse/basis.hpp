// The prolongator P and its kernels. Fine vectors are spinors or coarse ones. Nothing here checks its input.
#pragma once

#include "field/matrices.hpp"
#include "trefoil/dense/tile_product.hpp"

namespace trefoil::detail {

/// On each fine site and chirality, a matrix with a column for each vector.
inline Shape basis_shape(int rows, int vectors, Precision precision) {
  return {.format = {Item::basis, precision}, .parts = 2, .matrix = {rows, padded(vectors), vectors}};
}

/// The entries of a chirality of a spinor.
inline constexpr int spinor_rows = 6;

/// Refuses more vectors than a block has room for, with `entries` to a site and chirality.
void require_vectors(int vectors, int entries, const Coordinates& block);

struct Basis : Blocking {
  /// Uninitialised. `colours` are those of the fine level, or 0 for spinors. Collective.
  Basis(const Blocking& blocking, int colours, int vectors, Precision precision)
      : Blocking(blocking),
        fine_colours(colours),
        v(make_matrices(fine, basis_shape(colours == 0 ? spinor_rows : padded(colours), vectors, precision),
                        Lifetime::own)) {}

  int fine_colours;
  Field v;
};

/// Sets P from a batch of vectors on all sites, by Gram-Schmidt on each block and chirality.
void orthonormalise(Basis& p, const Field& vectors, TileProduct product);

/// A factor for each chirality.
using Chiral = std::array<double, 2>;

/// coarse = factor P^dagger fine, where `fine` counts as zero on the sites that it lacks.
void restrict_field(Field& coarse, const Basis& p, const Field& fine, const Chiral& factor = {1, 1});

/// fine = P factor coarse, on the sites of `fine`.
void prolong_field(Field& fine, const Basis& p, const Field& coarse, const Chiral& factor = {1, 1});

}  // namespace trefoil::detail
