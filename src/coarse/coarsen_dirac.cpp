// Coarsens a Dirac operator. A team streams over the sites of a job, a few at a time. It forms R = M V in scratch
// memory, from those steps that the job takes, and adds V^dagger R to its tiles.
#include "coarse/galerkin.hpp"
#include "coarse/site_vectors.hpp"
#include "dirac/site_blocks.hpp"
#include "trefoil/core/error.hpp"

namespace trefoil::detail {
namespace {

template <class Real>
struct DiracArrays {
  Geometry geometry;
  AnyLinksAs<Real> u;
  Boundary::Phases<Real> phases;
  SiteBlocks<Real> t;
  Boundary::Weights<Real> kappa;
  bool preconditioned;
};

/// Out of line, so that the elimination does not take the registers of the tiles. `t` is in scratch memory, since each
/// call would otherwise copy it to the stack.
template <class Real>
TREFOIL_COLD void stage_site_term(ChiralMatrix<Real>* to, const SiteBlocks<Real>* t, Point x, int chirality,
                                  bool inverted) {
  *to = t->matrix(x, chirality, inverted);
}

template <class Stored, TileProduct product, class Real = Computed<Stored>>
struct CoarsenDirac {
  static constexpr LaunchShape shape = shapes::wide_tiles<Real>;
  static constexpr int chunk = 32 / sizeof(Real);  // sites
  static constexpr int width = 2 * tile_size;
  static constexpr int quarters = 4 / team_warps;  // for a warp
  using Lanes = RowLanes<Stored>;                  // a thread makes the images of that many vectors
  struct alignas(16) Staged {
    Array<Array<Array<Aligned<Real>, width>, chunk * spinor_rows>, 2> image;
    Array<Array<ChiralMatrix<Real>, 2>, chunk> site_term;  ///< T, or T^-1
    Array<Array<ColourMatrix<Real>, ways>, chunk> link;    ///< with -kappa and the boundary phase
    Array<Array<std::byte*, ways>, chunk> there;           ///< the vectors; null for a step that is not taken
    Array<std::byte*, chunk> here;
    SiteBlocks<Real> t;

    /// R. On a GPU the columns of each row are permuted, to spread a tile's reads over the banks.
    TREFOIL_INLINE Aligned<Real>& at(int chirality, int row, int column) {
      return image[chirality][row][on_gpu ? column ^ (row & 3) * int{32 / sizeof(Complex<Real>)} : column];
    }
  };
  static_assert(sizeof(Staged) <= max_shared_bytes);
  GalerkinPass pass;
  DiracArrays<Real> m;

  TREFOIL_INLINE void stage_step(Staged& staged, const GalerkinJob& job, int s, int site, int way) const {
    const Site x = numbered_site(m.geometry, site);
    const int mu = direction_of(way);
    const int by = is_forward(way) ? 1 : -1;
    const int extent = pick(pass.blocks.extent, mu);
    const bool inside = x.coordinate(mu) % extent != (by > 0 ? extent - 1 : 0);
    const bool taken = job.way == site_way ? inside : way == job.way;
    std::byte* here = pass.v.own.at(site, 0);
    if (way == 0) staged.here[s] = here;
    if (on_gpu && job.way != site_way) {
      for (int k = 128 * way; k < pass.v.own.site_bytes; k += 128 * ways) prefetch(here + k);
    }
    staged.there[s][way] = taken ? pass.v.at(site, way, 0) : nullptr;
    if (!taken) return;
    const ColourMatrix<Real> u = m.u(by > 0 ? Point(x) : x + x.step(mu, by), mu);
    staged.link[s][way] = m.phases(x, mu, by, -m.kappa.at(x, mu, by) * (by > 0 ? u : dagger(u)));
  }

  [[nodiscard]] TREFOIL_INLINE Rows<Stored> vectors(std::byte* site, int chirality) const {
    return {pass.v.own, site + chirality * pass.v.own.matrix_bytes};
  }

  /// M times a vector of one chirality: the part of that chirality, and that of the other.
  struct Image {
    HalfSpinor<Lanes> same;
    HalfSpinor<Lanes> other;
  };

  [[nodiscard]] TREFOIL_FLAT Image image_of(const Staged& staged, bool inner, int s, int chirality, int j) const {
    const auto vector = [&](std::byte* site) {
      const Rows<Stored> v = vectors(site, chirality);
      return tabulate<Lanes, 2, 3>([&](int spin, int colour) { return v.template along<Lanes>(3 * spin + colour, j); });
    };
    Image r{};
    TREFOIL_UNROLL_ON_GPU
    for (int way = 0; way < ways; ++way) {
      if (staged.there[s][way] == nullptr) continue;
      const HalfSpinor<Lanes> h = transport(spread<Lanes>(staged.link[s][way]), vector(staged.there[s][way]));
      const Real sign = is_forward(way) == (chirality == 0 && direction_of(way) < 3) ? 1 : -1;  // see spinor.hpp
      r.same = r.same + h;
      with_direction(direction_of(way),
                     [&](auto mu) { r.other = r.other + sign * quaternion<decltype(mu)::value>(h); });
    }
    const auto t = [&](int which) { return spread<Lanes>(staged.site_term[s][which]); };
    if (m.preconditioned) r = {multiply(t(chirality), r.same), multiply(t(1 - chirality), r.other)};
    if (!inner) return r;
    const HalfSpinor<Lanes> own = vector(staged.here[s]);
    return {r.same + (m.preconditioned ? own : multiply(t(chirality), own)), r.other};
  }

  TREFOIL_INLINE void operator()(Team& team) const {
    Staged& staged = *team.take<Staged>(1);
    const GalerkinJob job = pass.job(team.index());
    const bool inner = job.way == site_way;
    const int columns = pass.v.own.columns - job.first_column;
    Array<Tile<Real, product>, quarters> tiles;
    for (int q = 0; q < quarters; ++q) tiles[q] = {team, pass.v.own.columns - job.first_row, columns};
    team.for_threads(1, [&](int) { staged.t = m.t; });
    team.barrier();
    for (int first = 0; first < job.sites.count; first += chunk) {
      const int count = at_most(chunk, job.sites.count - first);
      team.for_threads(chunk * (ways + 2), [&](int thread) {  // whole warps for each kind of work
        const int s = thread % chunk;
        const int task = thread / chunk;
        const int site = job.sites[first + at_most(s, count - 1)];
        if (task < ways) return stage_step(staged, job, s, site, task);
        if (!inner && !m.preconditioned) return;
        stage_site_term<Real>(&staged.site_term[s][task - ways], &staged.t, numbered_site(m.geometry, site),
                              task - ways, m.preconditioned);
      });
      team.barrier();
      const int even_count = count + count % 2;
      team.for_threads(even_count * width / lanes_in<Lanes>, [&](int thread) {
        const int s = thread * lanes_in<Lanes> / width;
        const int column = thread * lanes_in<Lanes> % width;
        const int chirality = column / tile_size;
        if (column % tile_size >= columns) return;
        const Image r =
            s < count ? image_of(staged, inner, s, chirality, job.first_column + column % tile_size) : Image{};
        TREFOIL_UNROLL_ON_GPU
        for (int k = 0; k < spinor_rows; ++k) {
          store_lanes(&staged.at(chirality, spinor_rows * s + k, column), r.same[k]);
          store_lanes(&staged.at(1 - chirality, spinor_rows * s + k, column), r.other[k]);
        }
      });
      team.barrier();
      for (int q = 0; q < quarters; ++q) {
        const int quarter = team.warp() + q;
        tiles[q].add(
            even_count * spinor_rows,
            [&](int i, unsigned k) {
              return conj(vectors(staged.here[k / spinor_rows], quarter / 2)(k % spinor_rows, job.first_row + i));
            },
            [&](int k, int j) { return staged.at(quarter / 2, k, quarter % 2 * tile_size + j).load(); });
      }
      team.barrier();
    }
    for (int q = 0; q < quarters; ++q) pass.store(team, job, team.warp() + q, tiles[q]);
  }
};

}  // namespace

void coarsen_dirac(Stencil& to, Dirac& m, const Basis& p, const Coarsening& how) {
  if (m.parameters.epsilon) throw Error("coarsening takes an operator of one flavour, not a doublet");
  SiteTerm& t = m.site_term(Parity::both);
  const SiteTermData term = how.preconditioned ? t.invertible_blocks(Parity::both, Adjoint::no) : t.blocks(Adjoint::no);
  const LatticeState& lattice = p.fine->lattice.state();
  with_storage(p.v, [&]<class Stored>(Stored) {
    using Real = Computed<Stored>;
    const DiracArrays<Real> arrays{lattice.geometry,
                                   {reading(m.links(), 1, "coarsening")},
                                   {lattice.boundary, m.theta()},
                                   SiteBlocks<Real>(term),
                                   {lattice.boundary, m.parameters.kappa * m.parameters.space_hop, m.parameters.kappa},
                                   how.preconditioned};
    run_galerkin(to, p, how, InnerSteps::at_once, [&](const GalerkinPass& pass) {
      with_product(how.product, [&]<TileProduct chosen>(Product<chosen>) {
        using Kernel = CoarsenDirac<Stored, chosen>;
        for_teams("trefoil::coarse::coarsen_dirac", p.fine->device(), pass.jobs(), sizeof(typename Kernel::Staged),
                  Kernel{pass, arrays});
      });
    });
  });
}

}  // namespace trefoil::detail
