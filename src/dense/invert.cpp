// The inverses of many small matrices.
#include <KokkosBatched_LU_Decl.hpp>
#include <KokkosBatched_LU_Team_Impl.hpp>
#include <KokkosBatched_SolveLU_Decl.hpp>

#include "dense/dense.hpp"
#include "dense/tile.hpp"

namespace trefoil::detail {
namespace {

/// A team takes a site. Kokkos-Kernels' LU does not pivot, so the result is checked, and done again if need be.
template <class Real>
struct Invert {
  static constexpr LaunchShape shape = shapes::teams;
  static constexpr double epsilon = sizeof(Real) == 8 ? 0x1p-52 : 0x1p-23;
  static constexpr int step = 8;
  using Work = Rows<Real>;
  MatrixArray to, from;
  int colours;
  double* errors;

  [[nodiscard]] std::size_t bytes() const {
    return ((2 * to.rows + step) * (to.rows + 1) + 2 * step * step) * sizeof(Complex<Real>);
  }

  static TREFOIL_INLINE Work take(Team& team, int rows, int columns) {
    return {{nullptr, 0, 0, rows, columns}, team.take<std::byte>(rows * columns * sizeof(Complex<Real>))};
  }
  static TREFOIL_INLINE Complex<Real> unit(int i, int j) { return {Real(i == j), 0}; }

  [[nodiscard]] TREFOIL_INLINE bool is_padding(int i) const {
    return (2 * i < to.rows ? i : i - to.rows / 2) >= colours;
  }

  /// Calls `body(i, j)` for each entry, in the order of panels.
  template <class Body>
  TREFOIL_INLINE void for_entries(const Team& team, const Body& body) const {
    for (int j = 4 * team.warp(); j < to.rows; j += 4 * team_warps) {
      for (int k = team.lane(); k < 4 * to.rows; k += warp_size) body(k / 4, j + k % 4);
    }
    team.barrier();
  }

  /// Calls `use(i, j, sum)` with each sum of a(i, k) b(k, j) over the k below `depth`.
  template <class A, class B, class Use>
  TREFOIL_INLINE void multiply(const Team& team, int depth, const A& a, const B& b, const Use& use) const {
    const int tiles = tiles_in(to.rows);
    for (int t = team.warp(); t < tiles * tiles; t += team_warps) {
      const int i0 = t / tiles * tile_size;
      const int j0 = t % tiles * tile_size;
      Tile<Real, TileProduct::portable> tile(team, to.rows - i0, to.rows - j0);
      tile.add(
          depth, [&](int i, int k) { return a(i0 + i, k); }, [&](int k, int j) { return b(k, j0 + j); });
      tile.visit(team, [&](int i, int j, const Complex<Real>& z) { use(i0 + i, j0 + j, z); });
    }
    team.barrier();
  }

  /// X, with ones on the diagonal of its padding.
  TREFOIL_INLINE void load(const Team& team, const Work& a) const {
    const Panels<Real> x(from, team.index(), 0);
    for_entries(team, [&](int i, int j) { a.store(i, j, is_padding(i) ? unit(i, j) : x(i, j)); });
  }

  static TREFOIL_INLINE void solve_small(const Team& team, const Work& a, const Work& b) {
    using namespace KokkosBatched;
    using View =
        Kokkos::View<Kokkos::complex<Real>[step][step], Kokkos::LayoutRight, MemorySpace, Kokkos::MemoryUnmanaged>;
    const View lu(reinterpret_cast<Kokkos::complex<Real>*>(&a.entry(0, 0)));
    const View solution(reinterpret_cast<Kokkos::complex<Real>*>(&b.entry(0, 0)));
    team.barrier();
    TeamLU<Team::Member, Algo::LU::Unblocked>::invoke(team.member, lu);
    team.barrier();
    TeamSolveLU<Team::Member, Trans::NoTranspose, Algo::Trsm::Unblocked>::invoke(team.member, lu, solution);
    team.barrier();
  }

  struct Small {
    Work pivot, inverse, row;
  };

  /// One step of Gauss-Jordan in blocks: `swept` is `a` with the block of columns at p swept out.
  TREFOIL_INLINE void sweep(const Team& team, const Work& swept, const Work& a, const Small& s, int p) const {
    const auto is_swept = [&](int i) { return i >= p && i < p + step; };
    const auto rest = [&](int i, int j) { return is_swept(j) ? unit(i, j) : a(i, j); };
    team.for_threads(step * step, [&](int k) {
      s.pivot.store(0, k, a(p + k / step, p + k % step));
      s.inverse.store(0, k, unit(k / step, k % step));
    });
    solve_small(team, s.pivot, s.inverse);
    team.for_threads(step * to.rows, [&](int n) {
      Complex<Real> sum{};
      for (int k = 0; k < step; ++k) add_product(sum, s.inverse(n % step, k), rest(p + k, n / step));
      s.row.store(n % step, n / step, sum);
    });
    team.barrier();
    multiply(
        team, step, [&](int i, int k) { return a(i, p + k); }, s.row,
        [&](int i, int j, const Complex<Real>& z) {
          swept.store(i, j, is_swept(i) ? s.row(i - p, j) : rest(i, j) - z);
        });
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
  [[nodiscard]] TREFOIL_INLINE double residual(const Team& team, const Work& a, const Work& b) const {
    double largest = 0;
    multiply(team, to.rows, a, b,
             [&](int i, int j, const Complex<Real>& z) { largest = larger(largest, norm2(z - unit(i, j))); });
    return sqrt(team.maximum(largest));
  }

  TREFOIL_INLINE void operator()(Team& team) const {
    const int n = to.rows;
    const Work a = take(team, n, n + 1);  // one more, to spread a column over the banks
    const Work b = take(team, n, n + 1);
    const Small small{take(team, step, step), take(team, step, step), take(team, step, n + 1)};
    double error = HUGE_VAL;
    for (int attempt = 0; attempt < 2 && error > 32 * epsilon; ++attempt) {
      if (attempt == 0) {
        load(team, b);  // an even number of steps ends there
        for (int p = 0; p < n; p += step) sweep(team, p & step ? b : a, p & step ? a : b, small, p);
      } else {
        for_entries(team, [&](int i, int j) { b.store(i, j, unit(i, j)); });
        load(team, a);
        solve_with_pivoting(team, a, b, n);
      }
      load(team, a);
      error = residual(team, a, b);
    }
    if (team.rank() == 0) errors[team.index()] = error;
    const Panels<Real> inverse(to, team.index(), 0);
    for_entries(team, [&](int i, int j) { inverse.store(i, j, is_padding(i) ? Complex<Real>{} : b(i, j)); });
  }
};

}  // namespace

template <class Real>
std::optional<int> invert_matrices(Device& device, const MatrixArray& to, const MatrixArray& from, int sites,
                                   int colours) {
  auto* errors = device.mailbox<double>(sites);
  agree(device.communicator(), [&] {  // Kokkos allocates what does not fit shared memory
    const Invert<Real> kernel{to, from, colours, errors};
    for_teams<Scratch::shared_if_it_fits>("trefoil::dense::invert", device, sites, kernel.bytes(), kernel);
  });
  device.fence();
  const double* bad = std::find_if(errors, errors + sites, [](double error) { return error > 0.01; });
  if (bad == errors + sites) return {};
  return static_cast<int>(bad - errors);
}

template std::optional<int> invert_matrices<double>(Device&, const MatrixArray&, const MatrixArray&, int, int);
template std::optional<int> invert_matrices<float>(Device&, const MatrixArray&, const MatrixArray&, int, int);

}  // namespace trefoil::detail
