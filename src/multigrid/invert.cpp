// X^-1 and X^-1 Y.
#include <KokkosBatched_LU_Decl.hpp>
#include <KokkosBatched_LU_Team_Impl.hpp>
#include <KokkosBatched_SolveLU_Decl.hpp>

#include "multigrid/stencil.hpp"
#include "multigrid/tile.hpp"
#include "trefoil/core/error.hpp"

namespace trefoil::detail {
namespace {

/// A team takes a site. Kokkos-Kernels' LU does not pivot, so its result is checked, and done again if need be.
template <class Real>
struct InvertSiteTerm {
  static constexpr LaunchShape shape = shapes::teams;
  static constexpr double epsilon = sizeof(Real) == 8 ? 0x1p-52 : 0x1p-23;
  using Work = Rows<Real>;
  MatrixArray to, from;
  int colours;
  double* errors;

  [[nodiscard]] TREFOIL_INLINE Complex<Real> entry(int site, int i, int j) const {
    return Panels<Real>(from, site, 0)(padded_index(i, colours), padded_index(j, colours));
  }

  TREFOIL_INLINE void load(const Team& team, const Work& a, int n) const {
    team.for_threads(n * n, [&](int k) { a.store(0, k, entry(team.index(), k / n, k % n)); });
    team.barrier();
  }

  static TREFOIL_INLINE void set_identity(const Team& team, const Work& b, int n) {
    team.for_threads(n * n, [&](int k) { b.store(0, k, {Real(k % (n + 1) == 0), 0}); });
  }

  static TREFOIL_INLINE void solve_without_pivoting(const Team& team, const Work& a, const Work& b, int n) {
    using namespace KokkosBatched;
    using View = Kokkos::View<Kokkos::complex<Real>**, Kokkos::LayoutRight, MemorySpace, Kokkos::MemoryUnmanaged>;
    const View lu(reinterpret_cast<Kokkos::complex<Real>*>(&a.entry(0, 0)), n, n);
    const View solution(reinterpret_cast<Kokkos::complex<Real>*>(&b.entry(0, 0)), n, n);
    TeamLU<Team::Member, Algo::LU::Unblocked>::invoke(team.member, lu);
    team.barrier();
    TeamSolveLU<Team::Member, Trans::NoTranspose, Algo::Trsm::Unblocked>::invoke(team.member, lu, solution);
    team.barrier();
  }

  /// Gauss-Jordan. Column p of `a` is left as it is from step p on, so that all threads can read it.
  static TREFOIL_INLINE void solve_with_pivoting(const Team& team, const Work& a, const Work& b, int n) {
    for (int p = 0; p < n; ++p) {
      int best = p;
      for (int i = p + 1; i < n; ++i) best = norm2(a(i, p)) > norm2(a(best, p)) ? i : best;
      const Complex<Real> scale = reciprocal(a(best, p));
      const Complex<Real> displaced = a(p, p);
      team.barrier();
      team.for_threads(2 * n - p - 1, [&](int column) {
        const Work m = column < n ? b : a;
        const int j = column < n ? column : column - n + p + 1;
        const Complex<Real> top = scale * m(best, j);
        m.store(best, j, m(p, j));
        m.store(p, j, top);
        for (int i = 0; i < n; ++i) {
          if (i != p) m.store(i, j, m(i, j) - (i == best ? displaced : a(i, p)) * top);
        }
      });
      team.barrier();
    }
  }

  /// The largest entry of a b - 1.
  static TREFOIL_INLINE double residual(const Team& team, const Work& a, const Work& b, int n) {
    return sqrt(team.largest(n * n, [&](int k) {
      Complex<Real> sum{-Real(k % (n + 1) == 0), 0};
      for (int l = 0; l < n; ++l) add_product(sum, a(k / n, l), b(l, k % n));
      return norm2(sum);
    }));
  }

  TREFOIL_INLINE void operator()(Team& team) const {
    const int n = 2 * colours;
    const MatrixArray square{nullptr, 0, 0, n, n};
    const Work a(square, team.take<std::byte>(n * n * sizeof(Complex<Real>)));
    const Work b(square, team.take<std::byte>(n * n * sizeof(Complex<Real>)));
    double error = HUGE_VAL;
    for (int attempt = 0; attempt < 2 && error > 32 * epsilon; ++attempt) {
      set_identity(team, b, n);
      load(team, a, n);
      if (attempt == 0) {
        solve_without_pivoting(team, a, b, n);
      } else {
        solve_with_pivoting(team, a, b, n);
      }
      load(team, a, n);
      error = residual(team, a, b, n);
      team.barrier();
    }
    if (team.rank() == 0) errors[team.index()] = error;
    const Panels<Real> inverse(to, team.index(), 0);
    const int half = to.rows / 2;
    team.for_threads(to.rows * to.rows, [&](int k) {
      const int i = k / 4 % to.rows;
      const int j = k / 4 / to.rows * 4 + k % 4;
      const auto plain = [&](int l) { return l < half ? l : l - half + colours; };
      inverse.store(i, j, i % half < colours && j % half < colours ? b(plain(i), plain(j)) : Complex<Real>{});
    });
  }
};

/// A warp takes a tile of one link.
template <class Stored, TileProduct product, class Real = Computed<Stored>>
struct MultiplyLinks {
  static constexpr LaunchShape shape = shapes::tiles<Real>;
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
    tile.visit([&](int i, int j, const Complex<Real>& z) { out.store(first_row + i, first_column + j, z); });
  }
};

void invert(const Matrices& to, const Matrices& from) {
  const Grid& grid = *to.grid;
  auto* errors = reinterpret_cast<double*>(grid.device().mailbox(grid.box.volume * sizeof(double)));
  with_real(to.precision, [&]<class Real>(Real) {
    for_teams<Scratch::shared_if_it_fits>("trefoil::multigrid::invert", grid.device(), grid.box.volume,
                                          8 * to.colours * to.colours * sizeof(Complex<Real>),
                                          InvertSiteTerm<Real>{to.array(), from.array(), to.colours, errors});
  });
  grid.device().fence();
  agree(grid.lattice.communicator(), [&] {
    const double* bad = std::find_if(errors, errors + grid.box.volume, [](double error) { return error > 0.01; });
    if (bad == errors + grid.box.volume) return;
    const std::int64_t site = grid.box.global_number(static_cast<int>(bad - errors));
    throw Error("the coarse site term is singular at site " + to_text(coordinates_of(site, grid.extents)) + " of " +
                to_text(grid.extents));
  });
}

}  // namespace

void precondition(const Stencil& to, const Stencil& from, TileProduct product) {
  invert(to.site, from.site);
  const int tiles = tiles_in(to.site.rows);
  const std::int64_t jobs = std::int64_t{to.site.grid->box.volume} * ways * tiles * tiles;
  fill_rounded(to.links, [&](const Matrices& wide) {
    with_stored(from.links.precision, [&]<class Stored>(Stored) {
      with_product(product, [&]<TileProduct chosen>(Product<chosen>) {
        for_teams("trefoil::multigrid::precondition_links", wide.grid->device(), jobs / team_warps, 0,
                  MultiplyLinks<Stored, chosen>{wide.array(), to.site.array(), from.links.array(), Divisor(tiles)});
      });
    });
  });
}

}  // namespace trefoil::detail
