// Gram-Schmidt on each block and chirality. A pass takes the Gram matrix, works out the triangular combinations from
// it, and applies them. That loses digits as the square of the condition number, so passes repeat until one has
// started from nearly orthogonal vectors.
#include "coarse/site_vectors.hpp"
#include "core/collective.hpp"
#include "dense/tile.hpp"
#include "field/checks.hpp"
#include "field/vectors.hpp"
#include "trefoil/core/error.hpp"

#include "algebra/random.hpp"

namespace trefoil::detail {
namespace {

/// Copies a batch into the columns of V. A warp takes 8 members on 4 sites, so both sides move whole sectors.
template <class Real, class Fine>
struct GatherColumns {
  static constexpr LaunchShape shape = shapes::streaming;
  MatrixArray v;
  Fine fine;
  int sites;
  int vectors;
  Divisor groups;
  Array<Real, max_colours> scale;

  TREFOIL_INLINE void operator()(std::int64_t thread) const {
    auto rest = static_cast<int>(thread / 32);
    const int column = groups.split(rest) * 8 + static_cast<int>(thread % 8);
    const int site = rest * 4 + static_cast<int>(thread / 8 % 4);
    if (site >= sites) return;
    const Real factor = scale[column];
    fine.read(site, at_most(column, vectors - 1), [&](int chirality, int row, const Complex<Real>& z) {
      Rows<Real>(v, site, chirality).store(row, column, factor * z);
    });
  }
};

template <class Real, TileProduct product, class Fine>
struct Orthonormalise {
  static constexpr LaunchShape shape = shapes::tiles<Real>;
  /// A vector is dependent if less than this share of its squared norm is new.
  static constexpr Real dependent = sizeof(Real) == 8 ? 1e-12 : 1e-5;
  static constexpr Real negligible = sizeof(Real) == 8 ? 1e-200 : 1e-30;
  static constexpr int max_passes = 32;
  Blocks blocks;
  MatrixArray v;
  Divisor rows;
  int vectors;
  Divisor by_vectors;
  int used_rows;  // without the padding
  Fine fine;
  bool gathered;      ///< or else the first pass reads `fine`
  int* out_of_range;  ///< if not null, a team that meets too large or small a vector sets this and gives up

  struct Work {
    BlockSites sites;
    int chirality;
    std::byte** targets;  ///< where the rows of this warp's tile lie in V
    Rows<Real> tile;
    Rows<Real> gram;
    Rows<Real> combination;
    Real* norm2;  ///< before the pass
    Real* scale;  ///< 0 for a vector that is replaced
    bool in_place;
  };

  /// Of a tile. The two more spread its columns over the banks.
  [[nodiscard]] TREFOIL_INLINE int tile_columns() const { return tiles_in(v.columns) * tile_size + 2; }

  [[nodiscard]] std::size_t bytes() const {
    return team_warps * tile_size * (sizeof(void*) + tile_columns() * sizeof(Complex<Real>)) +
           (4 * v.columns + 2) * v.columns * sizeof(Real);
  }

  /// Copies row k of all the rows of the block's sites to row i of the tile, or zeros if there is none.
  TREFOIL_INLINE void stage_row(const Work& w, int i, int k) const {
    const bool present = k < w.sites.count * v.rows;
    const int row = rows.split(k);
    const int site = w.sites[present ? k : 0];
    std::byte* own = v.at(site, w.chirality) + row * v.columns * sizeof(Complex<Real>);
    w.targets[i] = present ? own : nullptr;
    const std::byte* from = w.in_place ? own : fine.address(site, w.chirality, row);
    const std::int64_t step = w.in_place ? std::int64_t{sizeof(Complex<Real>)} : fine.member_bytes();
    for (int j0 = 0; j0 < v.columns; j0 += tile_size) {
      const auto entries = tabulate<Real, 1, tile_size>([&](int, int j) {  // all loads before any store
        return present && j0 + j < vectors ? reinterpret_cast<const Aligned<Real>*>(from + (j0 + j) * step)->load()
                                           : Complex<Real>{};
      });
      TREFOIL_UNROLL
      for (int j = 0; j < tile_size; ++j) w.tile.store(i, j0 + j, entries[j]);
    }
  }

  /// Calls `work()` for each of this warp's tiles of rows.
  template <class Body>
  TREFOIL_INLINE void for_row_tiles(const Team& team, const Work& w, bool backwards, const Body& work) const {
    const int count = tiles_in(w.sites.count * v.rows);
    for (int n = team.warp(); n < count; n += team_warps) {
      const int first = (backwards ? count - 1 - n : n) * tile_size;
      for (int i = team.lane(); i < tile_size; i += warp_size) stage_row(w, i, first + i);
      team.warp_barrier();
      work();
      team.warp_barrier();
    }
  }

  template <bool diagonal>
  TREFOIL_INLINE void take_gram_tile(const Team& team, const Work& w, int i0, int j0) const {
    Tile<Real, product> tile(team, v.columns - i0, v.columns - j0);
    for_row_tiles(team, w, false, [&] {
      tile.template add<2, diagonal>(
          tile_size, [&](int i, int k) { return conj(w.tile(k, i0 + i)); },
          [&](int k, int j) { return w.tile(k, j0 + j); });
    });
    for (int turn = 0; turn < team_warps; ++turn) {
      if (turn == team.warp()) {
        tile.visit(team, [&](int i, int j, const Complex<Real>& z) {
          w.gram.store(i0 + i, j0 + j, turn == 0 ? z : w.gram(i0 + i, j0 + j) + z);
        });
      }
      team.barrier();
    }
  }

  /// Its upper triangle.
  TREFOIL_INLINE void take_gram(const Team& team, const Work& w) const {
    for (int j0 = 0; j0 < v.columns; j0 += tile_size) {
      for (int i0 = 0; i0 < j0; i0 += tile_size) take_gram_tile<false>(team, w, i0, j0);
      take_gram_tile<true>(team, w, j0, j0);
    }
  }

  [[nodiscard]] TREFOIL_INLINE bool is_in_range(const Team& team, const Work& w) const {
    const double worst = team.largest(vectors, [&](int j) { return w.gram(j, j).re + 1.0 / w.gram(j, j).re; });
    return worst * worst * negligible < 1;
  }

  /// Returns the factor by which the combinations magnify the rounding errors of the Gram matrix. It is infinite if a
  /// vector is dependent, or so small that its products may have underflowed.
  [[nodiscard]] TREFOIL_INLINE double combine(const Team& team, const Work& w) const {
    const int n = v.columns;
    team.for_threads(n * n, [&](int k) { w.combination.store(0, k, {Real(k % (n + 1) == 0), 0}); });
    team.for_threads(n, [&](int j) {
      w.norm2[j] = w.gram(j, j).re;
      w.scale[j] = 0;
    });
    for (int j = 0; j < vectors; ++j) {
      team.barrier();
      const Real pivot = w.gram(j, j).re;
      const bool kept = pivot > dependent * w.norm2[j] && pivot > negligible;
      if (!kept) continue;
      if (team.rank() == 0) w.scale[j] = 1 / sqrt(pivot);
      team.for_threads(vectors * (vectors - j - 1), [&](int k) {
        const int m = by_vectors.split(k);
        const int l = j + 1 + k;
        const Complex<Real> overlap = (1 / pivot) * w.gram(j, l);
        if (m <= j) {
          w.combination.store(m, l, w.combination(m, l) - overlap * w.combination(m, j));
        } else if (m <= l) {
          w.gram.store(m, l, w.gram(m, l) - overlap * conj(w.gram(j, m)));
        }
      });
    }
    team.barrier();
    team.for_threads(n * n, [&](int k) { w.combination.store(0, k, w.scale[k % n] * w.combination(0, k)); });
    team.barrier();
    return team.largest(vectors, [&](int j) {
      if (w.scale[j] == 0 || w.norm2[j] < sqrt(negligible)) return HUGE_VAL;
      double sum = 0;
      for (int m = 0; m <= j; ++m) sum += norm2(w.combination(m, j)) * w.norm2[m];
      return sum;
    });
  }

  TREFOIL_INLINE void apply(const Team& team, const Work& w) const {
    constexpr int width = on_gpu ? 8 : tile_size;  // narrow tiles skip more of the zeros below the diagonal
    // With the columns in this order, each store of a warp fills whole sectors.
    const auto column = [](int j) { return on_gpu ? (j & 1) * 4 + j / 2 : j; };
    for_row_tiles(team, w, true, [&] {  // the rows that were read last may still be cached
      for (int j0 = 0; j0 < v.columns; j0 += width) {
        Tile<Real, product, width> tile(team, tile_size, on_gpu ? width : v.columns - j0);
        tile.add(at_most(j0 + width, v.columns), w.tile,
                 [&](int k, int j) { return w.combination(k, j0 + column(j)); });
        tile.visit(team, [&](int i, int j, const Complex<Real>& z) {
          if (w.targets[i] != nullptr) reinterpret_cast<Aligned<Real>*>(w.targets[i])[j0 + column(j)] = {z};
        });
      }
    });
    team.barrier();
  }

  TREFOIL_INLINE void replace(const Team& team, const Work& w, int pass) const {
    team.for_threads(w.sites.count * vectors, [&](int k) {
      const int column = k % vectors;
      const int site = w.sites[k / vectors];
      if (w.scale[column] != 0) return;
      RandomStream stream(0, Purpose::replacement, blocks.fine.global_number(site), 2 * column + w.chirality, pass);
      for (int r = 0; r < used_rows; ++r) {
        const Array<double, 2> u = stream.uniform();
        Rows<Real>(v, site, w.chirality)
            .store(r, column, {static_cast<Real>(u[0] - 0.5), static_cast<Real>(u[1] - 0.5)});
      }
    });
    team.barrier();
  }

  TREFOIL_INLINE void operator()(Team& team) const {
    const int n = v.columns;
    const int tile_bytes = tile_size * tile_columns() * sizeof(Complex<Real>);
    Work w{blocks.sites(team.index() / 2),
           team.index() % 2,
           team.take<std::byte*>(team_warps * tile_size) + team.warp() * tile_size,
           {{nullptr, 0, 0, tile_size, tile_columns()},
            team.take<std::byte>(team_warps * tile_bytes) + team.warp() * tile_bytes},
           {v, team.take<std::byte>(n * n * sizeof(Complex<Real>))},
           {v, team.take<std::byte>(n * n * sizeof(Complex<Real>))},
           team.take<Real>(n),
           team.take<Real>(n),
           gathered};
    for (int pass = 0; pass < max_passes; ++pass) {
      take_gram(team, w);
      if (pass == 0 && out_of_range != nullptr && !is_in_range(team, w)) {
        *out_of_range = 1;
        return;
      }
      const double magnification = combine(team, w);
      apply(team, w);
      if (magnification < 1.25) return;
      w.in_place = true;
      if (std::isinf(magnification)) replace(team, w, pass);
    }
  }
};

/// With `largest`, each vector is divided by that entry of it. Without, returns false if any would need that.
template <class Real, class Fine>
bool try_orthonormalise(const Basis& p, const Field& v, const Fine& fine, const std::vector<double>& largest,
                        TileProduct product) {
  const Grid& grid = *p.fine;
  const MatrixShape& size = v.data().matrix;
  const bool gathered = !largest.empty() || !fine.is_addressable();
  if (gathered) {
    GatherColumns<Real, Fine> gather{matrices<Real>(v),         fine, grid.box.volume, size.colours,
                                     Divisor(size.columns / 8), {}};
    for (int j = 0; j < size.colours; ++j) {
      gather.scale[j] =
          largest.empty() ? 1 : static_cast<Real>(1 / std::max<double>(largest[j], std::numeric_limits<Real>::min()));
    }
    for_range("trefoil::coarse::gather", grid.device(), Queue::main,
              std::int64_t{(grid.box.volume + 3) / 4} * 4 * size.columns, gather);
  }
  auto* out_of_range = grid.device().mailbox<int>(1);
  *out_of_range = 0;
  with_product(product, [&]<TileProduct chosen>(Product<chosen>) {
    const Orthonormalise<Real, chosen, Fine> kernel{.blocks = p.blocks,
                                                    .v = matrices<Real>(v),
                                                    .rows = Divisor(size.rows),
                                                    .vectors = size.colours,
                                                    .by_vectors = Divisor(size.colours),
                                                    .used_rows = p.fine_colours == 0 ? spinor_rows : p.fine_colours,
                                                    .fine = fine,
                                                    .gathered = gathered,
                                                    .out_of_range = largest.empty() ? out_of_range : nullptr};
    agree(grid.lattice.communicator(), [&] {  // Kokkos allocates what does not fit shared memory
      for_teams<Scratch::shared_if_it_fits>("trefoil::coarse::orthonormalise", grid.device(),
                                            2 * std::int64_t{p.blocks.coarse.volume}, kernel.bytes(), kernel);
    });
  });
  grid.device().fence();
  return !any_rank(grid.lattice.communicator(), *out_of_range != 0);
}

}  // namespace

void orthonormalise(Basis& p, const Field& vectors, TileProduct product) {
  fill_rounded(p.v, [&](Field& v) {
    with_real(stored_precision(v), [&]<class Real>(Real) {
      with_site_vectors<Real>(vectors, reading(vectors), [&](const auto& fine) {
        if (try_orthonormalise<Real>(p, v, fine, {}, product)) return;
        const std::vector<double> largest = largest_entries(vectors);
        for (std::size_t j = 0; j < largest.size(); ++j) {
          if (!std::isfinite(largest[j]))
            throw Error("null vector " + std::to_string(j) + " holds a NaN or an infinity");
        }
        try_orthonormalise<Real>(p, v, fine, largest, product);
      });
    });
  });
}

}  // namespace trefoil::detail
