// Both outer products from one read of the vectors. It pays once those outweigh a second pass over links and momenta.
#include "force/pairs.hpp"

namespace trefoil::detail {
namespace {

/// Thread mu takes the link in that direction and, unless that is t, the planes of E_mu and B_mu.
template <class Links, class Real = typename Links::Real>
struct PairForce {
  static constexpr LaunchShape shape = shapes::pair_force<Real>;
  Links u;
  Tensors<Real> w;
  const Pair* sigma;
  HopOuterProduct<Real> outer;
  Momenta<Real> p;
  Update update;
  Boundary::Weights<Real> planes;

  template <int mu>
  [[nodiscard]] TREFOIL_INLINE ColourMatrix<Wide<Real>> sum_pairs(const WideSite<Real>& at) const {
    Array<AntiHermitian<Wide<Real>>, 2> chiral{};
    const auto g = outer.template sum<mu>(at, [&](int i, const auto& y) {
      if (mu == 3) return;
      const auto x = spinor_at<Real>(sigma[i].x, at);
      TREFOIL_UNROLL
      for (int c = 0; c < 2; ++c) {
        SigmaWeight<Wide<Real>> weight;
        weight.add_outer(chiral_half(x, c), chiral_half(y, c));
        chiral[c] = chiral[c] + static_cast<Real>(sigma[i].coefficient) * weight.component(mu);
      }
    });
    if (mu < 3) put_planes(w, Update::overwrite, planes, at, mu, chiral[0], chiral[1]);
    return g;
  }

  TREFOIL_INLINE void operator()(const WideSite<Real>& x, int mu) const {
    ColourMatrix<Wide<Real>> g{};
    with_direction(mu, [&](auto direction) { g = sum_pairs<decltype(direction)::value>(x); });
    put(p, x, mu, update, Real(-0.5) * su3_part(u(x, mu) * g));
  }
};

}  // namespace

void launch_pair_force(Field& p, Update update, LinkForceTerms& hop, Field& w, const PairTable& sigma,
                       const PlaneWeights& planes) {
  with_real(stored_precision(p), [&]<class Real>(Real) {
    with_links<Real>(hop.links, "the force", [&]<class Links>(const Links& u) {
      const PairForce<Links> kernel{u,
                                    {writing(w)},
                                    sigma.begin(),
                                    HopOuterProduct<Real>(hop),
                                    {writing(p)},
                                    update,
                                    {boundary_of(p.lattice()), planes.space, planes.time}};
      for_sites_beside("trefoil::force::pairs", links_of(p, hop.pairs), kernel, hop.faces.directions,
                       [&](const Meanwhile& meanwhile) { hop.wait(meanwhile); });
    });
  });
}

}  // namespace trefoil::detail
