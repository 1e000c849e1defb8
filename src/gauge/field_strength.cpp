#include "trefoil/gauge/field_strength.hpp"

#include "field/launch.hpp"
#include "gauge/clover.hpp"
#include "gauge/staples.hpp"

namespace trefoil {
namespace detail {
namespace {

/// F_mu,nu(x). A leaf may be replaced by minus its adjoint, so the four pair up around the two links in direction mu.
template <class Links, class Real = typename Links::Real>
TREFOIL_FLAT AntiHermitian<Wide<Real>> clover_leaves(const Links& u, const WideSite<Real>& x, int mu, int nu) {
  const WidePoint<Real> ahead = x.step(mu, 1);
  const WidePoint<Real> behind = x.step(mu, -1);
  const WidePoint<Real> above = x + x.step(nu, 1);
  const WidePoint<Real> below = x + x.step(nu, -1);
  const auto right = path_product<Links>(u(x + ahead, nu), dagger(u(above, mu)), dagger(u(x, nu))) -
                     path_product<Links>(dagger(u(below + ahead, nu)), dagger(u(below, mu)), u(below, nu));
  auto q = u(x, mu) * right;
  const auto left = path_product<Links>(u(x, nu), dagger(u(above + behind, mu)), dagger(u(x + behind, nu))) -
                    path_product<Links>(dagger(u(below, nu)), dagger(u(below + behind, mu)), u(below + behind, nu));
  add_product(q, left, u(x + behind, mu));
  return 0.25 * anti_hermitian_part(q);
}

template <class Links, class Real = typename Links::Real>
struct FieldStrength {
  static constexpr LaunchShape shape = shapes::field_strength<Real>;
  Links u;
  Tensors<Real> f;
  Boundary::Weights<Real> weights;

  TREFOIL_FLAT void operator()(const WideSite<Real>& x, int plane) const {
    const int mu = plane < 3 ? 0 : (plane - 1) / 2;
    f.store(x, plane, weights.at(x, 0) * clover_leaves(u, x, mu, mu == 0 ? plane + 1 : plane - mu));
  }
};

/// Thread k makes +-E_k - B_k of both chiralities; see algebra/clover.hpp.
template <class Links, class Real = typename Links::Real>
struct CloverTerm {
  static constexpr LaunchShape shape = shapes::field_strength<Real>;
  Links u;
  Accessor<Item::clover, Real> a;
  Boundary::Weights<Real> weights;

  TREFOIL_FLAT void operator()(const WideSite<Real>& x, int k) const {
    AntiHermitian<Wide<Real>> electric{};
    AntiHermitian<Wide<Real>> magnetic{};
    TREFOIL_NO_UNROLL
    for (int pass = 0; pass < 2; ++pass) {  // one copy of the code serves both planes
      electric = magnetic;
      const int nu = pass == 0 ? 3 : (k + 2) % 3;
      magnetic = weights.at(x, nu) * clover_leaves(u, x, (k + pass) % 3, nu);
    }
    a.slab(x.parity, 0).store_reals(x.index(), 9 * k, (electric - magnetic).reals);
    a.slab(x.parity, 1).store_reals(x.index(), 9 * k, (-1 * electric - magnetic).reals);
    if (k < 2) return;
    const Array<Wide<Real>, 1> unit{};
    a.slab(x.parity, 0).store_reals(x.index(), 27, unit);
    a.slab(x.parity, 1).store_reals(x.index(), 27, unit);
  }
};

}  // namespace

void compute_clover(Field& k, const Field& u, const PlaneWeights& planes) {
  with_real(stored_precision(k), [&]<class Real>(Real) {
    with_links<Real>(u, "the clover term", [&]<class Links>(const Links& links) {
      for_sites("trefoil::gauge::clover_term", {u.lattice(), k.parity(), 3},
                CloverTerm<Links>{links, {writing(k)}, {boundary_of(u.lattice()), planes.space, planes.time}});
    });
  });
}

}  // namespace detail

using namespace detail;

template <FieldReal Real>
void field_strength(TensorField<Real>& f, const GaugeField<Real>& u) {
  require_same_lattice("field_strength", f, u);
  with_links<Real>(u, "field_strength", [&]<class Links>(const Links& links) {
    for_sites("trefoil::gauge::field_strength", sites_of(f),
              FieldStrength<Links>{links, {writing(f)}, {boundary_of(u.lattice()), 1, 1}});
  });
}

template <FieldReal Real>
void clover_term(CloverField<Real>& a, const GaugeField<Real>& u, double coefficient) {
  require_same_lattice("clover_term", a, u);
  require_finite(u.lattice().communicator(), "the clover coefficient", coefficient);
  compute_clover(a, u, {-coefficient, -coefficient});
}

#define TREFOIL_INSTANTIATE(Real)                                            \
  template void field_strength(TensorField<Real>&, const GaugeField<Real>&); \
  template void clover_term(CloverField<Real>&, const GaugeField<Real>&, double);
TREFOIL_INSTANTIATE(double)
TREFOIL_INSTANTIATE(float)
#undef TREFOIL_INSTANTIATE

}  // namespace trefoil
