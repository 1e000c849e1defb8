// What coarsening a Dirac operator and a coarse one have in common: the order of the work.
//
// First the site term and the steps that stay inside a block make X. Then the steps that leave it make the links.
#pragma once

#include <functional>

#include "coarse/coarsen.hpp"
#include "dense/tile.hpp"

namespace trefoil::detail {

/// For one block and way, the same tile in each of the four chiral quarters of the coarse matrix.
struct GalerkinJob {
  BlockSites sites;
  int way;
  int first_row;
  int first_column;
  std::byte* result;
};

/// One launch.
struct GalerkinPass {
  Blocks blocks;
  MatrixHalo v;
  MatrixArray site, links;
  int first_way;
  int way_count;
  int slots;  ///< the ways, and then the site term if it is one more
  bool leaving;

  [[nodiscard]] std::int64_t jobs() const {
    return std::int64_t{blocks.coarse.volume} * slots * tiles_in(v.own.columns) * tiles_in(v.own.columns);
  }

  [[nodiscard]] TREFOIL_INLINE GalerkinJob job(int n) const {
    const int tiles = tiles_in(v.own.columns);
    const int first_row = n % tiles * tile_size;
    const int first_column = n / tiles % tiles * tile_size;
    const int slot = n / (tiles * tiles) % slots;
    const int block = n / (tiles * tiles) / slots;
    if (slot == way_count) return {blocks.in_order(block), site_way, first_row, first_column, site.at(block, 0)};
    const int way = first_way + slot;
    return {blocks.stepping(block, way, leaving), way, first_row, first_column, links.at(block, way)};
  }

  /// Quarter q has the row chirality q / 2 and the column chirality q % 2.
  template <class Real, TileProduct product>
  TREFOIL_INLINE void store(const Team& team, const GalerkinJob& job, int quarter,
                            const Tile<Real, product>& tile) const {
    const Panels<Real> result(site, job.result);
    const int row = quarter / 2 * v.own.columns + job.first_row;
    const int column = quarter % 2 * v.own.columns + job.first_column;
    tile.visit(team, [&](int i, int j, const Complex<Real>& z) { result.store(row + i, column + j, z); });
  }
};

enum class InnerSteps {
  at_once,  ///< with the site term, in one job for each block
  by_way,   ///< for levels with few blocks. Each way's sum waits in the place of its link, which saves a scratch field.
};

void run_galerkin(Stencil& to, const Basis& p, const Coarsening& how, InnerSteps inner,
                  const std::function<void(const GalerkinPass&)>& launch);

}  // namespace trefoil::detail
