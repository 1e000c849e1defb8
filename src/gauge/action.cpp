// To first order in one link an action is Re tr(U G), with the force -su3_part(U G) / 2.
#include "gauge/action.hpp"

#include "field/launch.hpp"
#include "gauge/staples.hpp"

namespace trefoil::detail {
namespace {

struct GaugeDensity {
  static constexpr LaunchShape shape = shapes::staples;
  FullLinks u;
  LoopWeights weights;
  double* density;

  TREFOIL_INLINE void operator()(const Site& x, int) const {
    double action = weights.plaquette * (6 - plaquette_sum(u, x) / 3);
    if (weights.rectangle != 0) action += weights.rectangle * (12 - rectangle_sum(u, x) / 3);
    density[x.number] += action;
  }
};

template <bool has_rectangles>
struct GaugeForce {
  static constexpr LaunchShape shape = shapes::staples;
  FullLinks u;
  LoopWeights weights;
  Momenta<double> p;

  /// The three 5-link paths from x to x + mu on one side in the plane of nu.
  TREFOIL_INLINE void add_rectangles(ColourMatrix<double>& sum, const Site& x, int mu, int nu, int by) const {
    // The links that start i steps along mu and j steps to the side.
    const auto along = [&](int i, int j) { return u(x + x.step(mu, i) + x.step(nu, j * by), mu); };
    const auto aside = [&](int i, int j) {
      const ColourMatrix<double> link = u(x + x.step(mu, i) + x.step(nu, by > 0 ? j : -j - 1), nu);
      return by > 0 ? link : dagger(link);
    };
    ColourMatrix<double> before_last = dagger(along(-1, 0)) * aside(-1, 0) * along(-1, 1) * along(0, 1);
    add_product(before_last, aside(0, 0) * aside(0, 1) * along(0, 2), dagger(aside(1, 1)));
    add_product(sum, before_last, dagger(aside(1, 0)));
    add_product(sum, aside(0, 0) * along(0, 1) * along(1, 1) * dagger(aside(2, 0)), dagger(along(1, 0)));
  }

  TREFOIL_INLINE void operator()(const Site& x, int mu) const {
    ColourMatrix<double> paths{};
    if constexpr (has_rectangles) {
      TREFOIL_NO_UNROLL
      for (int k = 0; k < 6; ++k) add_rectangles(paths, x, mu, (mu + 1 + k / 2) % 4, k % 2 == 0 ? 1 : -1);
      paths = weights.rectangle * paths;
    }
    paths = paths + weights.plaquette * staple_sum(u, x, mu);
    p.store(x, mu, p(x, mu) + (1.0 / 6) * su3_part(u(x, mu) * dagger(paths)));
  }
};

}  // namespace

void add_gauge_action(double* density, const GaugeField<double>& u, const LoopWeights& weights) {
  const Field links = full_links(u);
  for_sites("trefoil::gauge::action", {u.lattice()},
            GaugeDensity{{reading(links, 1, "the gauge action")}, weights, density});
}

void add_gauge_force(MomentumField<double>& p, const GaugeField<double>& u, const LoopWeights& weights) {
  const Field links = full_links(u);
  const FullLinks read{reading(links, weights.rectangle != 0 ? 2 : 1, "the gauge force")};
  const char* label = "trefoil::gauge::force";
  if (weights.rectangle != 0) return for_sites(label, sites_of(p), GaugeForce<true>{read, weights, {writing(p)}});
  for_sites(label, sites_of(p), GaugeForce<false>{read, weights, {writing(p)}});
}

}  // namespace trefoil::detail
