// Site-major fields, which hold small dense matrices: coarse vectors and operators, and the prolongator.
#pragma once

#include <algorithm>

#include "dense/matrix.hpp"
#include "field/storage.hpp"

namespace trefoil::detail {

/// A batch of coarse vectors: one row [chirality][colour] for each member.
inline Shape vector_shape(int colours, int batch, Precision precision) {
  return {.format = {Item::coarse_vector, precision}, .parts = batch, .matrix = {1, 2 * padded(colours), colours}};
}

/// Operators on such vectors.
inline Shape operator_shape(int colours, int parts, Precision precision) {
  const int size = 2 * padded(colours);
  return {.format = {Item::coarse_matrix, precision}, .parts = parts, .matrix = {size, size, colours}};
}

/// Uninitialised. Collective.
inline Field make_matrices(const GridPtr& grid, Shape shape, Lifetime lifetime) {
  shape.grid = grid;
  return Field(make_storage(grid->lattice, shape, lifetime));
}

inline const Grid& grid_of(const Field& x) { return *x.data().grid; }
/// 0 for a field that is not site-major.
inline int colours_of(const Field& x) { return x.data().matrix.colours; }
inline SiteList site_list(const Field& x) { return grid_of(x).sites(x.parity()); }

/// For a kernel that moves bytes, or that is chosen by the field's own precision.
inline MatrixArray matrices(const Field& x) {
  const Location location = reading(x);
  return {location.even != nullptr ? location.even : location.odd, location.stored_parts * location.part_bytes,
          static_cast<int>(location.part_bytes), x.data().matrix.rows, x.data().matrix.columns};
}

/// For a kernel that takes the matrices as `Stored`.
template <class Stored>
MatrixArray matrices(const Field& x) {
  check_type(x.data().format, {x.data().format.item, precision_of<Stored>});
  return matrices(x);
}

/// Calls `fill` with matrices of the shape of `to` in the precision that is computed with, and stores them in `to`.
template <class Fill>
void fill_rounded(Field& to, const Fill& fill) {
  if (stored_precision(to) != Precision::fixed16) return fill(to);
  Field wide = scratch_like(to, Precision::f32);
  fill(wide);
  copy(to, wide);
}

/// Which neighbours a launch takes.
enum class Reach { all, own_sites, faces };

/// Matrices, and those of the neighbours on other ranks.
struct MatrixHalo {
  MatrixArray own;
  Box box;
  Array<std::byte*, ways> faces;  ///< null for a way that stays on this rank
  std::int64_t face_site_bytes;

  [[nodiscard]] bool has_faces() const { return std::ranges::count(faces.values, nullptr) < ways; }
  /// Null if that neighbour is out of reach.
  [[nodiscard]] TREFOIL_INLINE std::byte* at(int site, int way, int part, Reach reach = Reach::all) const {
    const Neighbour y = box.neighbour(site, way);
    if (!y.crossed || faces[way] == nullptr) return reach == Reach::faces ? nullptr : own.at(y.site, part);
    if (reach == Reach::own_sites) return nullptr;
    return faces[way] + y.face * face_site_bytes + std::int64_t{part} * own.matrix_bytes;
  }
};

/// Fetches what lies one step along each of `count` ways from `first` on: all, the forward ones, one, or none. It is
/// valid until the next exchange.
MatrixHalo with_halo(const Field& m, int first, int count);
/// The same, but if it has faces, the caller finishes the lattice's exchange.
MatrixHalo send_halo(const Field& m, int first, int count);

}  // namespace trefoil::detail
