// On each site, everything that multiplies the field strength.
#include "dirac/site_blocks.hpp"
#include "force/pairs.hpp"

namespace trefoil::detail {
namespace {

template <class Real>
struct SiteForce {
  static constexpr LaunchShape shape = shapes::site_force<Real>;
  Tensors<Real> w;
  Update update;
  SiteBlocks<Real> t;
  Real trace_even, trace_odd;
  const Pair* pairs;
  int pair_count;
  Boundary::Weights<Real> planes;

  TREFOIL_INLINE void operator()(const WideSite<Real>& x, int) const {
    SigmaWeight<Wide<Real>> upper;
    SigmaWeight<Wide<Real>> lower;
    if (const Real trace = x.parity == 0 ? trace_even : trace_odd; trace != 0) {
      upper.add(trace, t.inverse(x, 0));
      lower.add(trace, t.inverse(x, 1));
    }
    TREFOIL_NO_UNROLL
    for (int i = 0; i < pair_count; ++i) {
      const Pair pair = pairs[i];
      if (pair.x[x.parity] == nullptr || pair.y[x.parity] == nullptr) continue;
      const auto right = static_cast<Real>(pair.coefficient) * spinor_at<Real>(pair.x, x);
      const auto left = spinor_at<Real>(pair.y, x);
      upper.add_outer(chiral_half(right, 0), chiral_half(left, 0));
      lower.add_outer(chiral_half(right, 1), chiral_half(left, 1));
    }
    TREFOIL_UNROLL
    for (int k = 0; k < 3; ++k) put_planes(w, update, planes, x, k, upper.component(k), lower.component(k));
  }
};

}  // namespace

void launch_site_force(Field& w, Update update, const SigmaTrace& trace, const PairTable& pairs,
                       const PlaneWeights& planes) {
  with_real(stored_precision(w), [&]<class Real>(Real) {
    for_sites("trefoil::force::sites", {w.lattice(), w.parity()},
              SiteForce<Real>{{writing(w)},
                              update,
                              SiteBlocks<Real>(trace.term),
                              static_cast<Real>(trace.coefficient[0]),
                              static_cast<Real>(trace.coefficient[1]),
                              pairs.begin(),
                              pairs.size(),
                              {boundary_of(w.lattice()), planes.space, planes.time}});
  });
}

}  // namespace trefoil::detail
