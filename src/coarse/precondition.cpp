// X^-1 and X^-1 Y.
#include "coarse/stencil.hpp"
#include "dense/dense.hpp"
#include "dense/tile.hpp"
#include "trefoil/core/error.hpp"

namespace trefoil::detail {
namespace {

/// A warp takes a tile of one link.
template <class Stored, TileProduct product, class Real = Computed<Stored>>
struct MultiplyLinks {
  static constexpr LaunchShape shape = shapes::wide_tiles<Real>;
  MatrixArray to, inverse, links;
  Divisor tiles;

  TREFOIL_INLINE void operator()(Team& team) const {
    int job = team.index() * team_warps + team.warp();
    const int first_row = tiles.split(job) * tile_size;
    const int first_column = tiles.split(job) * tile_size;
    const Panels<Real> x(inverse, job / ways, 0);
    const Panels<Stored> y(links, job / ways, job % ways);
    const Panels<Real> out(to, job / ways, job % ways);
    Tile<Real, product> tile(team, to.rows - first_row, to.rows - first_column);
    tile.add(
        to.rows, [&](int i, int k) { return x(first_row + i, k); },
        [&](int k, int j) { return y(k, first_column + j); });
    tile.visit(team, [&](int i, int j, const Complex<Real>& z) { out.store(first_row + i, first_column + j, z); });
  }
};

}  // namespace

void precondition(Stencil& to, const Stencil& from, TileProduct product) {
  const Grid& grid = grid_of(to.site);
  const std::optional<int> singular = with_real(stored_precision(to.site), [&]<class Real>(Real) {
    return invert_matrices<Real>(grid.device(), matrices<Real>(to.site), matrices<Real>(from.site), grid.box.volume,
                                 colours_of(to.site));
  });
  agree(grid.lattice.communicator(), [&] {
    if (!singular) return;
    throw Error("the coarse site term is singular at site " +
                to_text(coordinates_of(grid.box.global_number(*singular), grid.extents)) + " of " +
                to_text(grid.extents));
  });

  const int tiles = tiles_in(to.site.data().matrix.rows);
  const std::int64_t jobs = std::int64_t{grid.box.volume} * ways * tiles * tiles;
  fill_rounded(to.links, [&](Field& wide) {
    with_storage(from.links, [&]<class Stored>(Stored) {
      using Real = Computed<Stored>;
      with_product(product, [&]<TileProduct chosen>(Product<chosen>) {
        for_teams("trefoil::coarse::precondition_links", grid.device(), jobs / team_warps, 0,
                  MultiplyLinks<Stored, chosen>{matrices<Real>(wide), matrices<Real>(to.site),
                                                matrices<Stored>(from.links), Divisor(tiles)});
      });
    });
  });
}

}  // namespace trefoil::detail
