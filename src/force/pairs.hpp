// How the kernels of the force read pairs of vectors, and write their results.
#pragma once

#include "field/faces.hpp"
#include "force/kernels.hpp"

namespace trefoil::detail {

template <class Real, class Int>
TREFOIL_INLINE auto spinor_at(const Halves& psi, const PointOf<Int>& x) {
  return Slab<Item::spinor, Real>(psi[x.parity])[x.index()];
}

template <class Accessor, class Int, class Value>
TREFOIL_INLINE void put(const Accessor& field, const SiteOf<Int>& x, int part, Update update, const Value& value) {
  field.store(x, part, update == Update::add ? field(x, part) + value : value);
}

/// Stores component k of the two chiralities' SigmaWeights in the two planes of W that it belongs to.
template <class Real, class Int, class Component>
TREFOIL_INLINE void put_planes(const Tensors<Real>& w, Update update, const Boundary::Weights<Real>& planes,
                               const SiteOf<Int>& x, int k, const Component& upper, const Component& lower) {
  for_planes(k, upper, lower, [&](int plane, const Component& value) {
    put(w, x, plane, update, planes.at(x, plane == plane_index(k, 3) ? 3 : 0) * value);
  });
}

/// The part of a kernel that takes the derivative of sum coefficient Re y^dagger H x by one link.
template <class Real>
class HopOuterProduct {
 public:
  explicit HopOuterProduct(const LinkForceTerms& terms)
      : pairs_(terms.pairs.begin()),
        count_(terms.pairs.size()),
        faces_{terms.faces},
        phases_(boundary_of(terms.links.lattice()), terms.theta),
        weights_(boundary_of(terms.links.lattice()), terms.space_hop, 1) {}

  /// The spin trace of (1 - gamma_mu) x(+mu) y^dagger + (1 + gamma_mu) y(+mu) x^dagger. It shows each pair's number and
  /// its y on this site to `also`.
  template <int mu, class Also>
  [[nodiscard]] TREFOIL_INLINE ColourMatrix<Wide<Real>> sum(const WideSite<Real>& at, const Also& also) const {
    const WidePoint<Real> next = at + at.step(mu, 1);
    ColourMatrix<Wide<Real>> g{};
    TREFOIL_NO_UNROLL
    for (int i = 0; i < count_; ++i) {
      const Pair pair = pairs_[i];
      const auto ahead = [&](const Halves& psi, int which, Real sign) {
        const Slab<Item::spinor, Real> spinors(psi[next.parity]);
        return faces_.template projected<mu>(at, next, 1, 4 * i + 2 * next.parity + which, spinors, sign);
      };
      const auto y = spinor_at<Real>(pair.y, at);
      const auto x = spinor_at<Real>(pair.x, at);
      also(i, y);
      const auto coefficient = static_cast<Real>(pair.coefficient) * weights_.at(at, mu, 1);
      add_outer_product(g, ahead(pair.x, 0, -1), coefficient * project<mu>(y, -1));
      add_outer_product(g, ahead(pair.y, 1, 1), coefficient * project<mu>(x, 1));
    }
    return phases_(at, mu, 1, g);
  }

 private:
  const Pair* pairs_;
  int count_;
  ProjectedFaces<Real> faces_;
  Boundary::Phases<Real> phases_;
  Boundary::Weights<Real> weights_;
};

inline Sites links_of(const Field& p, const PairTable& pairs) {
  Sites sites = sites_of(p);
  sites.weight = 1 + pairs.size() / 8;
  return sites;
}

}  // namespace trefoil::detail
