// To first order in one link an action is Re tr(U G), with the force -su3_part(U G) / 2.
#include "gauge/action.hpp"

#include "field/launch.hpp"
#include "gauge/fixed_links.hpp"
#include "gauge/staples.hpp"

namespace trefoil::detail {
namespace {

struct GaugeDensity {
  static constexpr LaunchShape shape = shapes::staples;
  FullLinks u;
  WeightOfLoop weight;
  double* density;

  TREFOIL_INLINE void operator()(const Site& x, int) const {
    const int t = x.coordinate(3);
    double action = 0;
    TREFOIL_NO_UNROLL
    for (int k = 0; k < 12; ++k) {
      const int mu = k / 3;
      const int nu = (mu + 1 + k % 3) % 4;
      if (const double w = weight.rectangle(mu, nu, mu == 3 ? t - 1 : t); w != 0) {
        action += w * (1 - rectangle_trace(u, x, mu, nu) / 3);
      }
      if (nu < mu) continue;
      const ColourMatrix<double> loop = corner(u, x, mu, nu) * dagger(corner(u, x, nu, mu));
      action += weight.plaquette(mu, nu, t) * (1 - trace(loop).re / 3);
      action += weight.squared_plaquette(mu, nu, t) * (1 - inner_product(dagger(loop), loop).re / 3);
    }
    density[x.number] += action;
  }
};

template <bool has_rectangles>
struct GaugeForce {
  static constexpr LaunchShape shape = shapes::staples;
  using Link = ColourMatrix<Wide<double>>;
  FullLinks u;
  WeightOfLoop weight;
  double coefficient;
  Momenta<double> p;

  /// The paths of five links from x to x + mu on one side in the plane of nu, and any of seven.
  TREFOIL_FLAT void add_rectangles(Link& sum, const WideSite<double>& x, int mu, int nu, int by) const {
    // The links that start i steps along mu and j steps to the side.
    const auto along = [&](int i, int j) { return u(x + x.step(mu, i) + x.step(nu, j * by), mu); };
    const auto aside = [&](int i, int j) {
      const Link link = u(x + x.step(mu, i) + x.step(nu, by > 0 ? j : -j - 1), nu);
      return by > 0 ? link : dagger(link);
    };
    // The earliest time of a loop that reaches `back` steps behind x along mu, and `width` to the side.
    const auto start = [&](int back, int width) {
      return x.coordinate(3) - (mu == 3 ? back : nu == 3 && by < 0 ? width : 0);
    };
    const auto behind = for_each_of(start(1, 1), [&](int t) { return weight.rectangle(mu, nu, t); });
    const auto across = for_each_of(start(0, 2), [&](int t) { return weight.rectangle(nu, mu, t); });
    const auto ahead = for_each_of(start(0, 1), [&](int t) { return weight.rectangle(mu, nu, t); });
    Link before_last = (behind * dagger(along(-1, 0))) * aside(-1, 0) * along(-1, 1) * along(0, 1);
    add_product(before_last, (across * aside(0, 0)) * aside(0, 1) * along(0, 2), dagger(aside(1, 1)));
    add_product(sum, before_last, dagger(aside(1, 0)));
    add_product(sum, (ahead * aside(0, 0)) * along(0, 1) * along(1, 1) * dagger(aside(2, 0)), dagger(along(1, 0)));
    const auto twice = for_each_of(start(0, 1), [&](int t) { return weight.squared_plaquette(mu, nu, t); });
    if (any(twice != 0)) {
      const Link staple = aside(0, 0) * along(0, 1) * dagger(aside(1, 0));
      add_product(sum, (2 * twice) * staple * dagger(along(0, 0)), staple);
    }
  }

  TREFOIL_FLAT void operator()(const WideSite<double>& x, int mu) const {
    Link paths = weighted_staples(u, x, mu, weight);
    if constexpr (has_rectangles) {
      TREFOIL_NO_UNROLL
      for (int k = 0; k < 6; ++k) add_rectangles(paths, x, mu, (mu + 1 + k / 2) % 4, k % 2 == 0 ? 1 : -1);
    }
    p.store(x, mu, p(x, mu) + (coefficient / 6) * su3_part(u(x, mu) * dagger(paths)));
  }
};

}  // namespace

void add_gauge_action(double* density, const GaugeField<double>& u, const WeightOfLoop& weight) {
  const Field links = full_links(u);
  for_sites("trefoil::gauge::action", {u.lattice()},
            GaugeDensity{{reading(links, 1, "the gauge action")}, weight, density});
}

void add_gauge_force(MomentumField<double>& p, double coefficient, const GaugeField<double>& u,
                     const WeightOfLoop& weight) {
  const Field links = full_links(u);
  const FullLinks read{reading(links, weight.has_rectangles() ? 2 : 1, "the gauge force")};
  const auto launch = [&]<bool has_rectangles>(std::bool_constant<has_rectangles>) {
    for_sites("trefoil::gauge::force", sites_of(p),
              GaugeForce<has_rectangles>{read, weight, coefficient, {writing(p)}});
  };
  weight.has_rectangles() ? launch(std::true_type()) : launch(std::false_type());
  zero_on_fixed_links(p);
}

}  // namespace trefoil::detail
