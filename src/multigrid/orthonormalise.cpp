// Gram-Schmidt on each block and chirality. A pass takes the Gram matrix, works out the triangular combinations from
// it, and applies them. That loses digits as the square of the condition number, so passes repeat until one has
// started from nearly orthogonal vectors.
#include "multigrid/site_vectors.hpp"
#include "multigrid/tile.hpp"
#include "multigrid/vectors.hpp"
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

template <class Real, TileProduct product>
struct Orthonormalise {
  static constexpr LaunchShape shape = shapes::wide_tiles<Real>;
  /// A vector is dependent if less than this share of its squared norm is new.
  static constexpr Real dependent = sizeof(Real) == 8 ? 1e-12 : 1e-5;
  static constexpr Real negligible = sizeof(Real) == 8 ? 1e-200 : 1e-30;
  static constexpr int max_passes = 32;
  Blocks blocks;
  MatrixArray v;
  Divisor rows;
  int vectors;
  int used_rows;  // without the padding

  struct Work {
    BlockSites sites;
    int chirality;
    Rows<Real> gram;
    Rows<Real> combination;
    Real* norm2;  ///< before the pass
    Real* scale;  ///< 0 for a vector that is replaced
  };

  [[nodiscard]] std::size_t bytes() const { return (4 * v.columns + 2) * v.columns * sizeof(Real); }

  /// Row k of all the rows of the block's sites.
  [[nodiscard]] TREFOIL_INLINE Rows<Real> row(const Work& w, int k) const {
    const int r = rows.split(k);
    return {v, v.at(w.sites[k], w.chirality) + r * v.columns * sizeof(Complex<Real>)};
  }

  /// Calls `work(first row)` for this warp's tiles of rows, while the next is fetched.
  template <class Body>
  TREFOIL_INLINE void for_row_tiles(const Team& team, const Work& w, bool backwards, const Body& work) const {
    const int height = w.sites.count * v.rows;
    const int count = tiles_in(height);
    const auto first_row = [&](int n) { return (backwards ? count - 1 - n : n) * tile_size; };
    for (int n = team.warp(); n < count; n += team_warps) {
      if (on_gpu && n + team_warps < count) {
        const Rows<Real> next = row(w, at_most(first_row(n + team_warps) + team.lane() % tile_size, height - 1));
        for (int j = 0; j < v.columns; j += 64 / sizeof(Complex<Real>)) prefetch(&next.entry(0, j));
      }
      work(first_row(n));
    }
  }

  TREFOIL_INLINE void take_gram(const Team& team, const Work& w) const {
    const int height = w.sites.count * v.rows;
    const auto entry = [&](int k, int j) { return Real(k < height) * row(w, at_most(k, height - 1))(0, j); };
    for (int j0 = 0; j0 < v.columns; j0 += tile_size) {
      for (int i0 = 0; i0 <= j0; i0 += tile_size) {
        Tile<Real, product> tile(team, v.columns - i0, v.columns - j0);
        for_row_tiles(team, w, false, [&](int first) {
          tile.add(
              tile_size, [&](int i, int k) { return conj(entry(first + k, i0 + i)); },
              [&](int k, int j) { return entry(first + k, j0 + j); });
        });
        for (int turn = 0; turn < team_warps; ++turn) {
          if (turn == team.warp()) {
            tile.visit([&](int i, int j, const Complex<Real>& z) {
              w.gram.store(i0 + i, j0 + j, turn == 0 ? z : w.gram(i0 + i, j0 + j) + z);
            });
          }
          team.barrier();
        }
      }
    }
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
        const int m = k % vectors;
        const int l = j + 1 + k / vectors;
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

  /// In place: a column depends on those before it, so the last ones are done first.
  TREFOIL_INLINE void apply(const Team& team, const Work& w) const {
    const int height = w.sites.count * v.rows;
    for_row_tiles(team, w, true, [&](int i0) {  // the rows that were read last may still be cached
      for (int j0 = (tiles_in(v.columns) - 1) * tile_size; j0 >= 0; j0 -= tile_size) {
        Tile<Real, product> tile(team, tile_size, v.columns - j0);
        tile.add(
            at_most(j0 + tile_size, v.columns), [&](int i, int k) { return row(w, at_most(i0 + i, height - 1))(0, k); },
            [&](int k, int j) { return w.combination(k, j0 + j); });
        tile.visit([&](int i, int j, const Complex<Real>& z) {
          if (i0 + i < height) row(w, i0 + i).store(0, j0 + j, z);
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
    const Work w{blocks.sites(team.index() / 2),
                 team.index() % 2,
                 {v, team.take<std::byte>(n * n * sizeof(Complex<Real>))},
                 {v, team.take<std::byte>(n * n * sizeof(Complex<Real>))},
                 team.take<Real>(n),
                 team.take<Real>(n)};
    for (int pass = 0; pass < max_passes; ++pass) {
      take_gram(team, w);
      const double magnification = combine(team, w);
      apply(team, w);
      if (magnification < 1.25) return;
      if (std::isinf(magnification)) replace(team, w, pass);
    }
  }
};

}  // namespace

template <class Vector>
void orthonormalise(const Basis& p, const Vector& vectors, TileProduct product) {
  const std::vector<double> largest = largest_entries(vectors);
  for (std::size_t j = 0; j < largest.size(); ++j) {
    if (!std::isfinite(largest[j])) throw Error("null vector " + std::to_string(j) + " holds a NaN or an infinity");
  }
  const Grid& grid = *p.fine;
  fill_rounded(p.v, [&](const Matrices& v) {
    with_real(v.precision, [&]<class Real>(Real) {
      const auto fine = sites_reading<Real>(vectors);
      GatherColumns<Real, std::remove_const_t<decltype(fine)>> gather{
          v.array(), fine, grid.box.volume, v.colours, Divisor(v.columns / 8), {}};
      for (int j = 0; j < v.colours; ++j) {
        gather.scale[j] = static_cast<Real>(1 / std::max<double>(largest[j], std::numeric_limits<Real>::min()));
      }
      for_range("trefoil::multigrid::gather", grid.lattice, Queue::main,
                std::int64_t{(grid.box.volume + 3) / 4} * 4 * v.columns, gather);
      with_product(product, [&]<TileProduct chosen>(Product<chosen>) {
        const Orthonormalise<Real, chosen> kernel{p.blocks, v.array(), Divisor(v.rows), v.colours,
                                                  p.fine_colours == 0 ? spinor_rows : p.fine_colours};
        for_teams<Scratch::shared_if_it_fits>("trefoil::multigrid::orthonormalise", grid.device(),
                                              2 * std::int64_t{p.blocks.coarse.volume}, kernel.bytes(), kernel);
      });
    });
  });
}

template void orthonormalise(const Basis&, const Field&, TileProduct);
template void orthonormalise(const Basis&, const Matrices&, TileProduct);

}  // namespace trefoil::detail
