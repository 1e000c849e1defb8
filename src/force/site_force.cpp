// The first kernel of the force: on each site, everything that multiplies the field strength.
#include "dirac/site_term.hpp"
#include "field/launch.hpp"
#include "force/kernels.hpp"

namespace trefoil::detail {
namespace {

template <class Real>
struct SiteForce {
  static constexpr LaunchShape shape = shapes::site_term<Real>;
  Tensors<Real> w;
  Update update;
  SiteTerm<Real> t;
  Real trace_even, trace_odd;
  const Pair* pairs;
  int pair_count;

  TREFOIL_INLINE void operator()(const Site& x, int) const {
    SigmaWeight<Real> upper;
    SigmaWeight<Real> lower;
    if (const Real trace = x.parity == 0 ? trace_even : trace_odd; trace != 0) {
      upper.add(trace, t.inverse(x, 0));
      lower.add(trace, t.inverse(x, 1));
    }
    TREFOIL_NO_UNROLL
    for (int i = 0; i < pair_count; ++i) {
      const Pair pair = pairs[i];
      if (pair.x[x.parity] == nullptr || pair.y[x.parity] == nullptr) continue;
      const Spinor<Real> right = pair.coefficient * Slab<Item::spinor, Real>(pair.x[x.parity])[x.index()];
      const Spinor<Real> left = Slab<Item::spinor, Real>(pair.y[x.parity])[x.index()];
      upper.add_outer(chiral_half(right, 0), chiral_half(left, 0));
      lower.add_outer(chiral_half(right, 1), chiral_half(left, 1));
    }
    TREFOIL_UNROLL
    for (int k = 0; k < 3; ++k) {  // E_k and B_k of algebra/clover.hpp; B_y is minus the plane xz
      put(x, plane_index(k, 3), upper.component(k) - lower.component(k));
      put(x, plane_index((k + 1) % 3, (k + 2) % 3), (k == 1 ? 1 : -1) * (upper.component(k) + lower.component(k)));
    }
  }

  TREFOIL_INLINE void put(const Site& x, int plane, const AntiHermitian<Real>& value) const {
    w.store(x, plane, update == Update::add ? w(x, plane) + value : value);
  }
};

}  // namespace

template <class Real>
void launch_site_force(TensorField<Real>& w, Update update, const SigmaTrace& trace, const PairTable& pairs) {
  for_sites("trefoil::force::sites", {w.lattice(), w.parity()},
            SiteForce<Real>{{writing(w)},
                            update,
                            SiteTerm<Real>(trace.term),
                            static_cast<Real>(trace.coefficient[0]),
                            static_cast<Real>(trace.coefficient[1]),
                            pairs.begin(),
                            pairs.size()});
}

template void launch_site_force(TensorField<double>&, Update, const SigmaTrace&, const PairTable&);
template void launch_site_force(TensorField<float>&, Update, const SigmaTrace&, const PairTable&);

}  // namespace trefoil::detail
