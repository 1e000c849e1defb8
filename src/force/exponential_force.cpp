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

  /// Let exp = q + h c, where c(K) = 0. Then y^dagger d exp(K) x is the sum over i < 6 of (K^i y)^dagger dK r_i, with
  /// r_5 = h(K) x and r_(i-1) = K r_i + q_i x + c_i r_5. The loops are not unrolled, so that the powers stay out of the
  /// registers.
  TREFOIL_INLINE void add_pairs(SigmaWeight<Real>& sum, const Site& x, int chirality) const {
    const ChiralMatrix<Real> k = expand(exponent(x, chirality), weight, {});
    const ChiralMatrix<Real> k2 = hermitian_product(k, k);
    const CloverExponential<Real> series(k2, hermitian_product(k2, k));
    const auto [q, h] = series.divided();
    const auto c = series.characteristic();
    TREFOIL_NO_UNROLL
    for (int n = 0; n < pair_count; ++n) {
      const Pair pair = pairs[n];
      const auto half = [&](const Halves& psi) {
        const Spinor<Real> whole = spinor_at<Real>(psi, x);
        return chirality == 0 ? chiral_half(whole, 0) : chiral_half(whole, 1);
      };
      const HalfSpinor<Real> source = (static_cast<Real>(pair.coefficient) * weight * (1 + edges.at(x))) * half(pair.x);
      Array<HalfSpinor<Real>, 6> left;
      HalfSpinor<Real> power = left[0] = half(pair.y);
      TREFOIL_NO_UNROLL
      for (int i = 1; i < 6; ++i) left[i] = power = multiply(k, power);
      HalfSpinor<Real> right = h[5] * source;
      TREFOIL_NO_UNROLL
      for (int i = 4; i >= 0; --i) right = multiply(k, right) + h[i] * source;
      const HalfSpinor<Real> last = right;
      TREFOIL_NO_UNROLL
      for (int i = 5;; --i) {
        sum.add_outer(right, left[i]);
        if (i == 0) break;
        right = multiply(k, right) + q[i] * source + c[i] * last;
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
