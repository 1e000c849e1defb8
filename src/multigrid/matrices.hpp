// Small dense matrices on each site of a grid: how multigrid stores its vectors, links and site terms.
#pragma once

#include "field/storage.hpp"
#include "multigrid/grid.hpp"

namespace trefoil::detail {

inline constexpr int max_colours = 128;

/// Each chirality's colours are followed by zeros, up to whole tiles.
TREFOIL_INLINE constexpr int padded(int colours) { return (colours + 7) / 8 * 8; }

struct MatrixShape {
  int parts;  ///< matrices on a site
  int rows;
  int columns;
  int colours;  ///< of a chirality's columns, without the padding
  Precision precision;

  /// A 16-bit matrix is followed by its scale.
  [[nodiscard]] std::size_t matrix_bytes() const {
    const std::size_t entries = static_cast<std::size_t>(rows) * columns;
    return entries * (16 >> static_cast<int>(precision)) + (precision == Precision::fixed16 ? 32 : 0);
  }
  [[nodiscard]] std::size_t bytes(std::size_t sites) const { return sites * parts * matrix_bytes(); }
  [[nodiscard]] MatrixShape in(Precision other) const { return {parts, rows, columns, colours, other}; }
};

/// A batch of coarse vectors: one row [chirality][colour] for each member.
inline MatrixShape vector_shape(int colours, int batch, Precision precision) {
  return {batch, 1, 2 * padded(colours), colours, precision};
}
/// Operators on such vectors, in panels.
inline MatrixShape operator_shape(int colours, int parts, Precision precision) {
  return {parts, 2 * padded(colours), 2 * padded(colours), colours, precision};
}

/// Where a kernel finds matrices. dense.hpp gives them a type.
struct MatrixArray {
  std::byte* begin;
  std::int64_t site_bytes;
  int matrix_bytes;
  int rows;
  int columns;

  [[nodiscard]] TREFOIL_INLINE std::byte* at(int site, int part) const {
    return begin + site * site_bytes + std::int64_t{part} * matrix_bytes;
  }
};

/// A copy of this shares the storage.
struct Matrices : MatrixShape {
  /// Uninitialised, on all sites. Collective.
  Matrices(GridPtr sites, const MatrixShape& shape, const char* label, Lifetime lifetime);

  [[nodiscard]] MatrixArray array() const {
    return {buffer.get(), static_cast<std::int64_t>(site_bytes), static_cast<int>(matrix_bytes()), rows, columns};
  }
  [[nodiscard]] SiteList sites() const { return grid->sites(parity); }

  GridPtr grid;
  Buffer buffer;
  std::size_t site_bytes;
  Parity parity = Parity::both;  ///< the sites that kernels work on
};

/// Views of the same storage.
Matrices part_of(const Matrices& all, Parity parity);
Matrices members_of(const Matrices& all, int first, int count);

/// For matrices that are not a view.
inline void set_zero(const Matrices& m) { m.grid->device().zero(m.buffer.get(), m.bytes(m.grid->box.volume)); }

/// Matrices, and those of the neighbours on other ranks.
struct MatrixHalo {
  MatrixArray own;
  Box box;
  std::byte* faces;
  std::int64_t face_site_bytes;
  int remote_ways;  ///< a bit for each
  Array<std::int64_t, ways> offset;

  [[nodiscard]] TREFOIL_INLINE std::byte* at(int site, int way, int part) const {
    const Neighbour y = box.neighbour(site, way);
    if (!y.crossed || (remote_ways >> way & 1) == 0) return own.at(y.site, part);
    return faces + offset[way] + y.face * face_site_bytes + std::int64_t{part} * own.matrix_bytes;
  }
};

/// Fetches what lies one step along each of `count` ways from `first` on. It is valid until the next exchange.
MatrixHalo with_halo(const Matrices& m, int first, int count);

/// to = from in another precision, where `to` is 16-bit and `from` single, or the reverse. A 16-bit matrix is scaled
/// by its own largest entry, so that nothing can overflow.
void convert(const Matrices& to, const Matrices& from);

/// Calls `fill` with matrices of the shape of `to` in the precision that is computed with, and stores them in `to`.
template <class Fill>
void fill_rounded(const Matrices& to, const Fill& fill) {
  if (to.precision != Precision::fixed16) return fill(to);
  const Matrices wide(to.grid, to.in(Precision::f32), "matrices in single precision", Lifetime::scratch);
  fill(wide);
  convert(to, wide);
}

/// The bytes as they are stored, of matrices that are not a view. Both wait for the copy.
void get_bytes(std::span<std::byte> host, const Matrices& m);
void set_bytes(const Matrices& m, std::span<const std::byte> host);

/// Without the padding, as [site][part][row][column]. The matrices are vectors or operators.
std::vector<std::complex<double>> download(const Matrices& m);
void upload(const Matrices& m, std::span<const std::complex<double>> values);

}  // namespace trefoil::detail
