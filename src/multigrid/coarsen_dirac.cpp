// Coarsens a Dirac operator. A team streams over the sites of a job, a few at a time. It forms two matrices L and R in
// scratch memory, with 6 rows a site because a step's spin projector has rank 2, and adds L^dagger R to its tiles.
#include "dirac/site_term.hpp"
#include "multigrid/galerkin.hpp"
#include "multigrid/site_vectors.hpp"

namespace trefoil::detail {
namespace {

template <class Real>
struct DiracArrays {
  Geometry geometry;
  AnyLinksAs<Real> u;
  BoundaryPhases<Real> phases;
  SiteTerm<Real> t;
  Real kappa;
  bool preconditioned;
};

/// Out of line, so that the elimination does not take the registers of the tiles.
template <class Real>
TREFOIL_COLD void stage_site_term(ChiralMatrix<Real>* to, SiteTerm<Real> t, Point x, int chirality, bool inverted) {
  const ChiralMatrix<Real> m = t.matrix(x, chirality, inverted);
  *to = inverted ? dagger(m) : m;
}

template <class Stored, TileProduct product, class Real = Computed<Stored>>
struct CoarsenDirac {
  static constexpr LaunchShape shape = shapes::wide_tiles<Real>;
  static constexpr int chunk = 32 / sizeof(Real);  // sites
  static constexpr int width = 2 * tile_size;
  static constexpr int quarters = 4 / team_warps;                               // for a warp
  using Columns = Array<Array<Aligned<Real>, width + 4>, chunk * spinor_rows>;  // 4 more, to spread over the banks
  struct alignas(16) Staged {
    Columns left, right;
    Array<Array<ChiralMatrix<Real>, 2>, chunk> site_term;  ///< T, or T^-dagger
    Array<ColourMatrix<Real>, chunk> link;                 ///< with -kappa and the boundary phase
    Array<std::byte*, chunk> here, there;                  ///< the vectors
  };
  static_assert(sizeof(Staged) <= max_shared_bytes);
  GalerkinPass pass;
  DiracArrays<Real> m;

  TREFOIL_INLINE void stage_step(Staged& staged, int s, int site, int way) const {
    staged.here[s] = staged.there[s] = pass.v.own.at(site, 0);
    if (way == site_way) return;
    staged.there[s] = pass.v.at(site, way, 0);
    const Site x = numbered_site(m.geometry, site);
    const int mu = direction_of(way);
    const int by = is_forward(way) ? 1 : -1;
    const ColourMatrix<Real> u = m.u(by > 0 ? Point(x) : x + x.step(mu, by), mu);
    staged.link[s] = m.phases(x, mu, by, -m.kappa * (by > 0 ? u : dagger(u)));
  }

  /// The upper half of (1 -+ gamma_mu) times a spinor of one chirality.
  static TREFOIL_INLINE HalfSpinor<Real> projected(const HalfSpinor<Real>& h, int chirality, int way) {
    HalfSpinor<Real> result = h;
    if (chirality == 0) return result;
    with_direction(direction_of(way),
                   [&](auto mu) { result = Real(is_forward(way) ? -1 : 1) * quaternion<decltype(mu)::value>(h); });
    return result;
  }

  [[nodiscard]] TREFOIL_INLINE HalfSpinor<Real> vector(std::byte* site, int chirality, int column) const {
    const Rows<Stored> v(pass.v.own, site + chirality * pass.v.own.matrix_bytes);
    const int j = at_most(column, pass.v.own.columns - 1);
    return tabulate<Real, 2, 3>([&](int spin, int colour) { return v(3 * spin + colour, j); });
  }

  TREFOIL_INLINE void stage_column(Staged& staged, const GalerkinJob& job, int s, int column, bool present) const {
    const int chirality = column / tile_size;
    HalfSpinor<Real> left{};
    HalfSpinor<Real> right{};
    if (present) {
      left = vector(staged.here[s], chirality, job.first_row + column % tile_size);
      right = vector(staged.there[s], chirality, job.first_column + column % tile_size);
      if (job.way == site_way) {
        right = multiply(staged.site_term[s][chirality], right);
      } else {
        if (m.preconditioned) left = multiply(staged.site_term[s][chirality], left);
        left = projected(left, chirality, job.way);
        right = transport(staged.link[s], projected(right, chirality, job.way));
      }
    }
    TREFOIL_UNROLL
    for (int k = 0; k < spinor_rows; ++k) {
      staged.left[spinor_rows * s + k][column] = {left[k]};
      staged.right[spinor_rows * s + k][column] = {right[k]};
    }
  }

  TREFOIL_INLINE void operator()(Team& team) const {
    Staged& staged = *team.take<Staged>(1);
    const GalerkinJob job = pass.job(team.index());
    const int rows = pass.v.own.columns - job.first_row;
    const int columns = pass.v.own.columns - job.first_column;
    Array<Tile<Real, product>, quarters> tiles;
    for (int q = 0; q < quarters; ++q) tiles[q] = {team, rows, columns};
    for (int first = 0; first < job.sites.count; first += chunk) {
      const int count = at_most(chunk, job.sites.count - first);
      team.for_threads(2 * 32, [&](int thread) {  // a warp for each kind of work
        const int s = thread % 32 % chunk;
        const int chirality = thread % 32 / chunk;
        if (s >= count || chirality > thread / 32) return;
        if (thread < 32) return stage_step(staged, s, job.sites[first + s], job.way);
        if (job.way != site_way && !m.preconditioned) return;
        stage_site_term<Real>(&staged.site_term[s][chirality], m.t, numbered_site(m.geometry, job.sites[first + s]),
                              chirality, m.preconditioned);
      });
      team.barrier();
      const int even_count = count + count % 2;
      team.for_threads(even_count * width, [&](int thread) {
        const int column = thread % width;
        if (column % tile_size >= rows && column % tile_size >= columns) return;
        stage_column(staged, job, thread / width, column, thread / width < count);
      });
      team.barrier();
      for (int q = 0; q < quarters; ++q) {
        const int quarter = team.warp() + q;
        if (job.way == site_way && quarter / 2 != quarter % 2) continue;
        tiles[q].add(
            even_count * spinor_rows,
            [&](int i, int k) { return conj(staged.left[k][quarter / 2 * tile_size + i].load()); },
            [&](int k, int j) { return staged.right[k][quarter % 2 * tile_size + j].load(); });
      }
    }
    for (int q = 0; q < quarters; ++q) pass.store(job, team.warp() + q, tiles[q]);
  }
};

}  // namespace

template <class Real>
void coarsen_dirac(const Stencil& to, DiracState<Real>& m, const Basis& p, const Coarsening& how) {
  const SiteTermData term = how.preconditioned ? m.invertible_site_term(Parity::both) : m.site_term();
  const DiracArrays<Real> arrays{p.fine->lattice.state().geometry,
                                 {reading(m.links(), 1, "coarsening")},
                                 m.phases,
                                 SiteTerm<Real>(term),
                                 static_cast<Real>(m.parameters.kappa),
                                 how.preconditioned};
  run_galerkin(to, p, how, [&](const GalerkinPass& pass) {
    with_stored(p.v.precision, [&]<class Stored>(Stored) {
      if constexpr (std::is_same_v<Computed<Stored>, Real>) {
        with_product(how.product, [&]<TileProduct chosen>(Product<chosen>) {
          using Kernel = CoarsenDirac<Stored, chosen>;
          for_teams("trefoil::multigrid::coarsen_dirac", p.fine->device(), pass.jobs(), sizeof(typename Kernel::Staged),
                    Kernel{pass, arrays});
        });
      }
    });
  });
}

template void coarsen_dirac(const Stencil&, DiracState<double>&, const Basis&, const Coarsening&);
template void coarsen_dirac(const Stencil&, DiracState<float>&, const Basis&, const Coarsening&);

}  // namespace trefoil::detail
