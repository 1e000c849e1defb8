// The matrix product that all of multigrid's dense kernels are built on, portable or on tensor cores.
#pragma once

#include "dense/matrix.hpp"
#include "dense/tensor_cores.hpp"
#include "exec/teams.hpp"
#include "trefoil/dense/tile_product.hpp"

namespace trefoil::detail {

inline constexpr int tile_size = 24;

TREFOIL_INLINE int tiles_in(int extent) { return (extent + tile_size - 1) / tile_size; }
TREFOIL_INLINE int at_most(int a, int b) { return a < b ? a : b; }

/// A complex matrix of up to 24 rows in the registers of one warp, all of whose lanes make each call. It starts as
/// zero. If it is `rough`, tensor cores multiply in single precision only to three digits.
template <class Real, TileProduct product, int width = tile_size, bool rough = false>
class Tile {
  // The lanes share out each block of 8x8 entries. A lane has `run` neighbours in a row, as tensor cores need.
  static constexpr int lane_rows = warp_size < 8 ? warp_size : 8;
  static constexpr int lane_columns = warp_size / lane_rows;
  static constexpr int run = 8 / lane_columns;
  static constexpr int own_rows = tile_size / lane_rows;
  static constexpr int own_columns = width / lane_columns;
  // A CPU keeps a row of the tile in vector registers through this many steps of the sum.
  static constexpr int steps_at_once = warp_size == 1 ? 24 : 1;
  using Lanes = std::conditional_t<warp_size == 1, RowLanes<Real>, Real>;
  static constexpr int own_packs = own_columns / lanes_in<Lanes>;
  static_assert(lane_rows * lane_columns == warp_size && run * lane_columns == 8);
  static_assert(product == TileProduct::portable || run == 2);

 public:
  Tile() = default;
  /// The extents are multiples of 8, and are cut to those of the tile.
  TREFOIL_INLINE Tile(const Team& team, int rows, int columns)
      : rows_(at_most(rows, tile_size)), columns_(at_most(columns, width)), lane_(team.lane()) {}

  /// Adds the sum of a(i, k) b(k, j) over the k below `depth`, which tensor cores need to be a multiple of 4. They load
  /// the factors of `steps` such steps together. With `upper`, they leave out the 8x8 blocks below the diagonal.
  template <int steps = 2, bool upper = false, class A, class B>
  TREFOIL_INLINE void add(int depth, const A& a, const B& b) {
    if constexpr (product == TileProduct::portable) {
      for (int k = 0; k < depth; k += steps_at_once) add_portably(k, at_most(depth - k, steps_at_once), a, b);
    } else if (rows_ == tile_size && columns_ == width) {
      TREFOIL_UNROLL_BY(steps)
      for (int k = 0; k < depth; k += 4) add_on_tensor_cores<true, upper>(k + lane_ % 4, a, b);
    } else {
      TREFOIL_NO_UNROLL
      for (int k = 0; k < depth; k += 4) add_on_tensor_cores<false, upper>(k + lane_ % 4, a, b);
    }
  }

  /// Calls `use(i, j, entry)` once for each entry. It may overwrite what `add` has read.
  template <class Use>
  TREFOIL_INLINE void visit(const Team& team, const Use& use) const {
    team.warp_barrier();
    TREFOIL_UNROLL_ON_GPU
    for (int r = 0; r < own_rows; ++r) {
      TREFOIL_UNROLL_ON_GPU
      for (int c = 0; c < own_columns; ++c) {
        if (row(r) < rows_ && column(c) < columns_) use(row(r), column(c), Complex<Real>{re_[r][c], im_[r][c]});
      }
    }
    team.warp_barrier();
  }

 private:
  [[nodiscard]] TREFOIL_INLINE int row(int r) const {
    return warp_size == 1 ? r : lane_rows * r + lane_ / lane_columns;
  }
  [[nodiscard]] TREFOIL_INLINE int column(int c) const {
    return warp_size == 1 ? c : c / run * 8 + lane_ % lane_columns * run + c % run;
  }

  template <class A, class B>
  TREFOIL_FLAT void add_portably(int first, int count, const A& a, const B& b) {
    constexpr int size = lanes_in<Lanes>;
    Array<Array<Complex<Lanes>, own_packs>, steps_at_once> right;
    for (int k = 0; k < (steps_at_once == 1 ? 1 : count); ++k) {
      TREFOIL_UNROLL
      for (int c = 0; c < own_packs; ++c) {
        right[k][c] = {};
        if (column(c * size) >= columns_) continue;
        Array<Complex<Real>, size> z;
        TREFOIL_UNROLL
        for (int lane = 0; lane < size; ++lane) z[lane] = b(first + k, column(c * size + lane));
        right[k][c] = {by_lane<Real, Lanes>([&](int lane) { return z[lane].re; }),
                       by_lane<Real, Lanes>([&](int lane) { return z[lane].im; })};
      }
    }
    TREFOIL_UNROLL_ON_GPU
    for (int r = 0; r < own_rows; ++r) {
      if (row(r) >= rows_) break;
      Array<Complex<Lanes>, own_packs> sums;
      TREFOIL_UNROLL
      for (int c = 0; c < own_packs; ++c)
        sums[c] = {load_pack<Lanes>(&re_[r][c * size]), load_pack<Lanes>(&im_[r][c * size])};
      for (int k = 0; k < (steps_at_once == 1 ? 1 : count); ++k) {
        const Complex<Real> z = a(row(r), first + k);
        TREFOIL_UNROLL
        for (int c = 0; c < own_packs; ++c) add_product(sums[c], Complex<Lanes>{z.re, z.im}, right[k][c]);
      }
      TREFOIL_UNROLL
      for (int c = 0; c < own_packs; ++c) {
        store_pack(&re_[r][c * size], sums[c].re);
        store_pack(&im_[r][c * size], sums[c].im);
      }
    }
  }

  template <bool whole, bool upper, class A, class B>
  TREFOIL_INLINE void add_on_tensor_cores(int k, const A& a, const B& b) {
    Array<Fragment<Real>, 3> left{};
    Array<Fragment<Real>, width / 8> right{};
    TREFOIL_UNROLL_ON_GPU
    for (int n = 0; n < 3; ++n) {
      if (whole || 8 * n < rows_) left[n] = Fragment<Real>::of(a(row(n), k));
    }
    TREFOIL_UNROLL_ON_GPU
    for (int n = 0; n < width / 8; ++n) {
      if (whole || 8 * n < columns_) right[n] = Fragment<Real>::of(b(k, row(n)));
    }
    TREFOIL_UNROLL_ON_GPU
    for (int r = 0; r < 3; ++r) {
      TREFOIL_UNROLL_ON_GPU
      for (int c = 0; c < width / 4; c += 2) {
        if ((upper && 2 * r > c) || (!whole && (8 * r >= rows_ || 4 * c >= columns_))) continue;
        const EntryPair<Real> sum{re_[r][c], re_[r][c + 1], im_[r][c], im_[r][c + 1]};
        if constexpr (rough) {
          multiply_add_roughly(sum, left[r], right[c / 2]);
        } else {
          multiply_add(sum, left[r], right[c / 2]);
        }
      }
    }
  }

  Array<Array<Real, own_columns>, own_rows> re_{};
  Array<Array<Real, own_columns>, own_rows> im_{};
  int rows_ = 0;
  int columns_ = 0;
  int lane_ = 0;
};

template <TileProduct product>
using Product = std::integral_constant<TileProduct, product>;

/// Calls `use` with the product that is to run, as a `Product`.
template <class Use>
void with_product([[maybe_unused]] TileProduct product, const Use& use) {
  if constexpr (compiled_for_tensor_cores) {
    if (product != TileProduct::portable) return use(Product<TileProduct::tensor_cores>());
  }
  use(Product<TileProduct::portable>());
}

}  // namespace trefoil::detail
