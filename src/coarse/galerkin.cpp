#include "coarse/galerkin.hpp"

namespace trefoil::detail {
namespace {

template <class Real>
struct SumInnerSteps {
  static constexpr LaunchShape shape = shapes::teams;
  MatrixArray site, links;
  int colours;
  Coarsening how;

  TREFOIL_INLINE void operator()(Team& team) const {
    const Panels<Real> x(site, team.index(), 0);
    const int n = site.rows;
    team.for_threads(n * n, [&](int k) {
      const int i = k / 4 % n;
      const int j = k / 4 / n * 4 + k % 4;
      const Real sign = (2 * i < n) == (2 * j < n) ? 1 : -1;
      Complex<Real> sum = how.preconditioned ? Complex<Real>{Real(i == j && i % (n / 2) < colours), 0} : x(i, j);
      for (int way = 0; way < 4; ++way) {
        const Panels<Real> forward(links, team.index(), way);
        sum = sum + forward(i, j);
        sum = sum + (how.both_directions ? Panels<Real>(links, team.index(), reverse_of(way))(i, j)
                                         : sign * conj(forward(j, i)));
      }
      x.store(i, j, sum);
    });
  }
};

}  // namespace

void run_galerkin(Stencil& to, const Basis& p, const Coarsening& how, InnerSteps inner,
                  const std::function<void(const GalerkinPass&)>& launch) {
  const int count = how.both_directions ? ways : 4;
  // Across ranks the ways go one by one, so that the buffers hold one face of the vectors at a time.
  const int together = p.fine->lattice.communicator().size() > 1 ? 1 : count;
  fill_rounded(to.links, [&](Field& links) {
    const MatrixArray site = matrices(to.site);
    if (inner == InnerSteps::at_once) {
      launch({p.blocks, with_halo(p.v, 0, 0), site, matrices(links), 0, 0, 1, false});
    } else {
      launch({p.blocks, with_halo(p.v, 0, 0), site, matrices(links), 0, count, count + (how.preconditioned ? 0 : 1),
              false});
      with_real(stored_precision(links), [&]<class Real>(Real) {
        for_teams("trefoil::coarse::sum_inner_steps", p.fine->device(), p.blocks.coarse.volume, 0,
                  SumInnerSteps<Real>{site, matrices(links), colours_of(links), how});
      });
    }
    for (int way = 0; way < count; way += together) {
      launch({p.blocks, with_halo(p.v, way, together), site, matrices(links), way, together, together, true});
    }
    if (!how.both_directions) mirror_links(links);
  });
}

}  // namespace trefoil::detail
