// On each site, everything that multiplies the field strength in the force of T = c exp(K) + z, where z is the shift
// and the twist.
#include "algebra/clover_exponential.hpp"
#include "dirac/site_blocks.hpp"
#include "force/pairs.hpp"

namespace trefoil::detail {
namespace {

template <class Real>
struct ExponentialForce {
  static constexpr LaunchShape shape = shapes::site_force<Real>;
  Tensors<Real> w;
  Update update;
  AnyAccessor<Real, Item::clover> exponent;
  Real weight;
  Edges<Real> edges;
  SiteBlocks<Real> t;
  Complex<Real> z;  ///< on the upper chirality
  Real trace_even, trace_odd;
  const Pair* pairs;
  int pair_count;
  Boundary::Weights<Real> planes;

  /// y^dagger d exp(K) x = sum_ij d[i][j] (K^i y)^dagger dK K^j x, since d is symmetric.
  TREFOIL_INLINE void add_pairs(SigmaWeight<Real>& sum, const Site& x, int chirality) const {
    const ChiralMatrix<Real> k = expand(exponent(x, chirality), weight, {});
    const ChiralMatrix<Real> k2 = k * k;
    const auto d = CloverExponential<Real>(k2, k2 * k).derivative();
    TREFOIL_NO_UNROLL
    for (int n = 0; n < pair_count; ++n) {
      const Pair pair = pairs[n];
      const auto half = [&](const Halves& psi) {
        const Spinor<Real> whole = spinor_at<Real>(psi, x);
        return chirality == 0 ? chiral_half(whole, 0) : chiral_half(whole, 1);
      };
      Array<HalfSpinor<Real>, 6> powers{(static_cast<Real>(pair.coefficient) * weight * (1 + edges.at(x))) *
                                        half(pair.x)};
      TREFOIL_UNROLL
      for (int j = 1; j < 6; ++j) powers[j] = multiply(k, powers[j - 1]);
      HalfSpinor<Real> left = half(pair.y);
      TREFOIL_UNROLL
      for (int i = 0; i < 6; ++i) {
        if (i > 0) left = multiply(k, left);
        HalfSpinor<Real> right{};
        TREFOIL_UNROLL
        for (int j = 0; j < 6; ++j) right = right + d[i][j] * powers[j];
        sum.add_outer(right, left);
      }
    }
  }

  TREFOIL_INLINE void operator()(const Site& x, int) const {
    SigmaWeight<Real> upper;
    SigmaWeight<Real> lower;
    TREFOIL_NO_UNROLL
    for (int chirality = 0; chirality < 2; ++chirality) {  // one copy of the code serves both
      upper = lower;
      lower = {};
      // T^-1 commutes with K, so tr T^-1 dT = tr (1 - z T^-1) dK, and dK has no trace.
      if (const Real trace = x.parity == 0 ? trace_even : trace_odd; trace != 0) {
        lower.add(-trace * weight, (chirality == 0 ? z : conj(z)) * t.inverse(x, chirality));
      }
      if (pair_count > 0) add_pairs(lower, x, chirality);
    }
    TREFOIL_UNROLL
    for (int k = 0; k < 3; ++k) put_planes(w, update, planes, x, k, upper.component(k), lower.component(k));
  }
};

}  // namespace

void launch_exponential_force(Field& w, Update update, const SiteDerivative& t, const SigmaTrace& trace,
                              const PairTable& pairs, const PlaneWeights& planes) {
  with_real(stored_precision(w), [&]<class Real>(Real) {
    for_sites("trefoil::force::exponential", {w.lattice(), w.parity()},
              ExponentialForce<Real>{{writing(w)},
                                     update,
                                     {t.exponent},
                                     static_cast<Real>(t.weight),
                                     Edges<Real>(t.edges),
                                     SiteBlocks<Real>(trace.term),
                                     {static_cast<Real>(trace.term.shift), static_cast<Real>(trace.term.twist)},
                                     static_cast<Real>(trace.coefficient[0]),
                                     static_cast<Real>(trace.coefficient[1]),
                                     pairs.begin(),
                                     pairs.size(),
                                     {boundary_of(w.lattice()), planes.space, planes.time}});
  });
}

}  // namespace trefoil::detail
