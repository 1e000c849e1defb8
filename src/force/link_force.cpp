// The force on each link. To first order in one link U, an action is Re tr(U G), and its force is
// -su3_part(U G) / 2. Each thread sums the G of one link.
#include "field/halo.hpp"
#include "force/pairs.hpp"
#include "gauge/fixed_links.hpp"

namespace trefoil::detail {
namespace {

template <class Links, bool has_pairs, class Real = typename Links::Real>
struct LinkForce {
  static constexpr LaunchShape shape = shapes::link_force<Real>;
  using Matrix3 = ColourMatrix<Wide<Real>>;
  Links u;
  Tensors<Real> w;
  Real scale;
  HopOuterProduct<Real> outer;
  Momenta<Real> p;
  Update update;

  /// g += the staples of one plane with W put in at each corner, the lower staple with a minus sign:
  ///
  ///     W(x + mu) D + D W(x) + (A W B + A B W) C - (A' W B' + A' B' W) C',      D = A B C - A' B' C'
  TREFOIL_FLAT void add_plane(Matrix3& g, const WideSite<Real>& x, int mu, int nu) const {
    const int plane = plane_index(mu, nu);
    const WidePoint<Real> ahead = x.step(mu, 1);
    Matrix3 d{};
    const auto add_staple = [&](const WidePoint<Real>& side, const Matrix3& a, const auto& load_b, const auto& load_c) {
      Matrix3 aw{};
      add_product(aw, a, w(side + ahead, plane));
      const Matrix3 b = load_b();
      const Matrix3 ab = a * b;
      Matrix3 inserted = aw * b;
      add_product(inserted, ab, w(side, plane));
      const Matrix3 c = load_c();
      add_product(g, inserted, c);
      add_product(d, ab, c);
    };
    const WidePoint<Real> above = x + x.step(nu, 1);
    const WidePoint<Real> below = x + x.step(nu, -1);
    add_staple(
        above, u(x + ahead, nu), [&] { return dagger(u(above, mu)); }, [&] { return dagger(u(x, nu)); });
    add_staple(
        below, -dagger(u(below + ahead, nu)), [&] { return dagger(u(below, mu)); }, [&] { return u(below, nu); });
    add_product(g, w(x + ahead, plane), d);
    add_product(g, d, w(x, plane));
  }

  /// g <- 4 times the G of sum Re tr(W F), minus g.
  TREFOIL_INLINE void clover_derivative(Matrix3& g, const WideSite<Real>& x, int mu) const {
    TREFOIL_NO_UNROLL
    for (int nu = 0; nu < 4; ++nu) {
      if (nu == mu) {
        g = -g;  // the planes so far are stored as W_nu,mu = -W_mu,nu
      } else {
        add_plane(g, x, mu, nu);
      }
    }
  }

  TREFOIL_INLINE void operator()(const WideSite<Real>& x, int mu) const {
    // The outer products come first: while the threads of a site are still in step, they share its vectors in the
    // cache.
    Matrix3 g{};
    if constexpr (has_pairs) {
      with_direction(
          mu, [&](auto direction) { g = 4 * outer.template sum<decltype(direction)::value>(x, [](auto&&...) {}); });
    }
    if (w.location.even != nullptr) {
      g = -g;
      clover_derivative(g, x, mu);
    }
    put(p, x, mu, update, (-scale / 8) * su3_part(u(x, mu) * g));
  }
};

}  // namespace

void launch_link_force(Field& p, Update update, LinkForceTerms& terms, const CloverDerivative& clover) {
  if (clover.stale != nullptr) terms.wait_and_keep();
  const int directions = clover.stale != nullptr ? halo_directions(clover.stale->radius()) : terms.faces.directions;
  const auto exchange = [&](const Meanwhile& meanwhile) {
    clover.stale != nullptr ? refresh_halo(*clover.stale, meanwhile) : terms.wait(meanwhile);
  };
  with_real(stored_precision(p), [&]<class Real>(Real) {
    with_links<Real>(terms.links, "the force", [&]<class Links>(const Links& u) {
      const auto launch = [&]<bool has_pairs>(std::bool_constant<has_pairs>) {
        const LinkForce<Links, has_pairs> kernel{
            u, {clover.tensor}, static_cast<Real>(clover.scale), HopOuterProduct<Real>(terms), {writing(p)}, update};
        for_sites_beside("trefoil::force::links", links_of(p, terms.pairs), kernel, directions, exchange);
      };
      if (terms.pairs.size() > 0) return launch(std::true_type());
      launch(std::false_type());
    });
  });
  zero_on_fixed_links(p);
}

}  // namespace trefoil::detail
