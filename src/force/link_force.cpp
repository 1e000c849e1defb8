// The second kernel of the force. To first order in one link U, an action is Re tr(U G), and its force is
// -su3_part(U G) / 2. Each thread sums the G of one link.
#include "field/faces.hpp"
#include "force/kernels.hpp"

namespace trefoil::detail {
namespace {

/// The faces of pair i, at slots 4 i + 2 parity + {0, 1}: (1 - gamma_mu) x and (1 + gamma_mu) y.
struct PairFaceSources {
  const Pair* pairs;

  TREFOIL_INLINE FaceSource operator()(int, int slot) const {
    const Pair pair = pairs[slot / 4];
    const int parity = slot / 2 % 2;
    return slot % 2 == 0 ? FaceSource{pair.x[parity], parity, -1} : FaceSource{pair.y[parity], parity, 1};
  }
};

template <class Links, bool has_pairs, class Real = typename Links::Real>
struct LinkForce {
  static constexpr LaunchShape shape = has_pairs ? shapes::link_force<Real> : shapes::clover_derivative<Real>;
  using Matrix3 = ColourMatrix<Real>;
  Links u;
  Tensors<Real> w;
  Real scale;
  const Pair* pairs;
  int pair_count;
  ProjectedFaces<Real> faces;
  BoundaryPhases<Real> phases;
  Momenta<Real> p;
  Update update;

  /// g += the staples of one plane with W put in at each corner, the lower staple with a minus sign:
  ///
  ///     W(x + mu) D + D W(x) + (A W B + A B W) C - (A' W B' + A' B' W) C',      D = A B C - A' B' C'
  TREFOIL_INLINE void add_plane(Matrix3& g, const Site& x, int mu, int nu) const {
    const int plane = plane_index(mu, nu);
    const Point ahead = x.step(mu, 1);
    Matrix3 d{};
    const auto add_staple = [&](const Point& side, const Matrix3& a, const auto& load_b, const auto& load_c) {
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
    const Point above = x + x.step(nu, 1);
    const Point below = x + x.step(nu, -1);
    add_staple(
        above, u(x + ahead, nu), [&] { return dagger(u(above, mu)); }, [&] { return dagger(u(x, nu)); });
    add_staple(
        below, -dagger(u(below + ahead, nu)), [&] { return dagger(u(below, mu)); }, [&] { return u(below, nu); });
    add_product(g, w(x + ahead, plane), d);
    add_product(g, d, w(x, plane));
  }

  /// g <- 4 times the G of sum Re tr(W F), minus g.
  TREFOIL_INLINE void clover_derivative(Matrix3& g, const Site& x, int mu) const {
    TREFOIL_NO_UNROLL
    for (int nu = 0; nu < 4; ++nu) {
      if (nu == mu) {
        g = -g;  // the planes so far are stored as W_nu,mu = -W_mu,nu
      } else {
        add_plane(g, x, mu, nu);
      }
    }
  }

  /// The G of sum coefficient Re y^dagger H x: the spin trace of
  /// (1 - gamma_mu) x(+mu) y^dagger + (1 + gamma_mu) y(+mu) x^dagger.
  template <int mu>
  [[nodiscard]] TREFOIL_INLINE Matrix3 hop_outer_product(const Site& x) const {
    const Point next = x + x.step(mu, 1);
    Matrix3 g{};
    const auto projected = [](std::byte* spinors, const Point& at, Real sign) {
      return project<mu>(Slab<Item::spinor, Real>(spinors)[at.index()], sign);
    };
    // The loop has no branch, so that all four loads of a pair are under way together.
    const auto add_pairs = [&](const auto& ahead) {
      TREFOIL_NO_UNROLL
      for (int i = 0; i < pair_count; ++i) {
        const Pair pair = pairs[i];
        const int slot = 4 * i + 2 * next.parity;
        add_outer_product(g, ahead(pair.x, slot, -1), pair.coefficient * projected(pair.y[x.parity], x, -1));
        add_outer_product(g, ahead(pair.y, slot + 1, 1), pair.coefficient * projected(pair.x[x.parity], x, 1));
      }
    };
    if (faces.holds(next)) {
      add_pairs([&](const Halves&, int slot, Real) { return faces(x, mu, 1, slot); });
    } else {
      add_pairs([&](const Halves& psi, int, Real sign) { return projected(psi[next.parity], next, sign); });
    }
    return phases(x, mu, 1, g);
  }

  TREFOIL_INLINE void operator()(const Site& x, int mu) const {
    // The outer products come first: while the threads of a site are still in step, they share its vectors in the
    // cache.
    Matrix3 g{};
    if constexpr (has_pairs) {
      with_direction(mu, [&](auto direction) { g = 4 * hop_outer_product<decltype(direction)::value>(x); });
    }
    if (w.location.even != nullptr) {
      g = -g;
      clover_derivative(g, x, mu);
    }
    const AntiHermitian<Real> force = (-scale / 8) * su3_part(u(x, mu) * g);
    p.store(x, mu, update == Update::add ? p(x, mu) + force : force);
  }
};

}  // namespace

template <class Real>
void launch_link_force(MomentumField<Real>& p, Update update, const LinkForceTerms<Real>& terms) {
  const Lattice& lattice = p.lattice();
  const FacePlan& plan = lattice.state().face_plan(halo_directions(terms.links.radius()));
  const PairTable& pairs = terms.pairs;
  with_links<Real>(terms.links, "the force", [&]<class Links>(const Links& u) {
    ProjectedFaces<Real> faces{};
    if (plan.directions != 0 && pairs.size() > 0) {
      faces = send_faces<Item::half_spinor, Real>(lattice, plan, Sides::upper, 4 * pairs.size(),
                                                  PairFaceSources{pairs.begin()});
      lattice.state().exchange.finish();
    }
    const auto launch = [&]<bool has_pairs>(std::bool_constant<has_pairs>) {
      for_sites("trefoil::force::links", sites_of(p),
                LinkForce<Links, has_pairs>{u,
                                            {terms.tensor},
                                            static_cast<Real>(terms.scale),
                                            pairs.begin(),
                                            pairs.size(),
                                            faces,
                                            terms.phases,
                                            {writing(p)},
                                            update});
    };
    if (pairs.size() > 0) return launch(std::true_type());
    launch(std::false_type());
  });
}

template void launch_link_force(MomentumField<double>&, Update, const LinkForceTerms<double>&);
template void launch_link_force(MomentumField<float>&, Update, const LinkForceTerms<float>&);

}  // namespace trefoil::detail
