// Coarsens a coarse operator. A warp takes one quarter of a job. On each site it forms Y V in scratch memory, a tile
// at a time, and multiplies by V^dagger at once.
#include "coarse/galerkin.hpp"

namespace trefoil::detail {
namespace {

template <class Stored, TileProduct product, class Real = Computed<Stored>>
struct CoarsenStencil {
  static constexpr LaunchShape shape = shapes::stencil_tiles;
  static constexpr int steps = sizeof(Real) == 8 ? 2 : 6;  // as many loads under way as the registers hold
  using Staged = Array<Array<Aligned<Real>, tile_size + 4>, tile_size>;  // 4 more, to spread over the banks
  GalerkinPass pass;
  MatrixArray site_term, links;

  TREFOIL_INLINE void operator()(Team& team) const {
    Staged& staged = team.take<Staged>(team_warps)[team.warp()];
    const int n = team.index() * team_warps + team.warp();
    const int quarter = n % 4;
    const GalerkinJob job = pass.job(n / 4);
    const MatrixArray& v = pass.v.own;
    const int columns = v.columns - job.first_column;
    Tile<Real, product> sum(team, v.columns - job.first_row, columns);
    for (int s = 0; s < job.sites.count; ++s) {
      const int site = job.sites[s];
      const Rows<Stored> here(v, site, quarter / 2);
      const Rows<Stored> there(v,
                               job.way == site_way ? v.at(site, quarter % 2) : pass.v.at(site, job.way, quarter % 2));
      for (int first = 0; first < v.rows; first += tile_size) {
        Tile<Real, product> image(team, v.rows - first, columns);
        const auto multiply = [&](const auto& y) {
          image.template add<steps>(
              v.rows, [&](int i, int k) { return y(quarter / 2 * v.rows + first + i, quarter % 2 * v.rows + k); },
              [&](int k, int j) { return there(k, job.first_column + j); });
        };
        if (job.way == site_way) {
          multiply(Panels<Real>(site_term, site, 0));
        } else {
          multiply(Panels<Stored>(links, site, job.way));
        }
        image.visit(team, [&](int i, int j, const Complex<Real>& z) { staged[i][j] = {z}; });
        sum.template add<steps>(
            at_most(v.rows - first, tile_size), [&](int i, int k) { return conj(here(first + k, job.first_row + i)); },
            [&](int k, int j) { return staged[k][j].load(); });
      }
    }
    pass.store(team, job, quarter, sum);
  }
};

}  // namespace

void coarsen_stencil(Stencil& to, const Stencil& m, const Basis& p, const Coarsening& how) {
  run_galerkin(to, p, how, InnerSteps::by_way, [&](const GalerkinPass& pass) {
    with_storage(p.v, [&]<class Stored>(Stored) {
      with_product(how.product, [&]<TileProduct chosen>(Product<chosen>) {
        using Kernel = CoarsenStencil<Stored, chosen>;
        for_teams("trefoil::coarse::coarsen_stencil", p.fine->device(), 4 * pass.jobs() / team_warps,
                  team_warps * sizeof(typename Kernel::Staged),
                  Kernel{pass, matrices<Computed<Stored>>(m.site), matrices<Stored>(m.links)});
      });
    });
  });
}

}  // namespace trefoil::detail
