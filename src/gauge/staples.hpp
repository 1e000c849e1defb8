#pragma once

#include "field/accessor.hpp"
#include "gauge/loop_weights.hpp"

namespace trefoil::detail {

/// Links as 18 reals in double: the field itself, or a temporary copy.
inline Field full_links(const Field& u) { return in_format(u, {Item::link18, Precision::f64}); }

/// sum += the path that steps by nu, follows `middle` along mu, and steps back.
template <class Int>
TREFOIL_FLAT void add_staple(FullLink<Int>& sum, const FullLinks& u, const FullLinks& middle, const SiteOf<Int>& x,
                             int mu, int nu, int by) {
  const PointOf<Int> side = x + x.step(nu, by);
  const PointOf<Int> base = by > 0 ? PointOf<Int>(x) : side;
  const FullLink<Int> out = u(base, nu);
  const FullLink<Int> back = u(base + x.step(mu, 1), nu);
  add_product(sum, (by > 0 ? out : dagger(out)) * middle(side, mu), by > 0 ? dagger(back) : back);
}

/// The 3-link staples from x to x + mu, towards the directions whose bits are set.
template <class Int>
TREFOIL_INLINE FullLink<Int> staple_sum(const FullLinks& u, const SiteOf<Int>& x, int mu, int directions) {
  FullLink<Int> sum{};
  TREFOIL_NO_UNROLL
  for (int k = 1; k < 4; ++k) {
    if ((directions >> (mu + k) % 4 & 1) == 0) continue;
    add_staple(sum, u, u, x, mu, (mu + k) % 4, +1);
    add_staple(sum, u, u, x, mu, (mu + k) % 4, -1);
  }
  return sum;
}

/// One staple of links in SU(3), of which it reads only two rows.
template <class Int>
TREFOIL_FLAT FullLink<Int> su3_staple(const FullLinks& u, const SiteOf<Int>& x, int mu, int nu, int by) {
  const auto completed = [](const auto& top) { return stack(top, third_row(top)); };
  const auto link = [&](const PointOf<Int>& y, int direction) { return completed(rows<2>(u(y, direction), 0)); };
  const PointOf<Int> side = x + x.step(nu, by);
  const PointOf<Int> base = by > 0 ? PointOf<Int>(x) : side;
  const FullLink<Int> out = link(base, nu);
  const FullLink<Int> back = link(base + x.step(mu, 1), nu);
  return completed(rows<2>(by > 0 ? out : dagger(out), 0) * link(side, mu) * (by > 0 ? dagger(back) : back));
}

/// The staples in all directions, each with the weight of its plaquette.
template <bool in_su3 = false, class Int>
TREFOIL_INLINE FullLink<Int> weighted_staples(const FullLinks& u, const SiteOf<Int>& x, int mu,
                                              const WeightOfLoop& weight) {
  FullLink<Int> sum{};
  TREFOIL_NO_UNROLL
  for (int k = 1; k < 4; ++k) {
    const int nu = (mu + k) % 4;
    TREFOIL_UNROLL
    for (int by = 1; by >= -1; by -= 2) {
      const Int start = x.coordinate(3) - (nu == 3 && by < 0 ? 1 : 0);
      FullLink<Int> staple{};
      if constexpr (in_su3) {
        staple = su3_staple(u, x, mu, nu, by);
      } else {
        add_staple(staple, u, u, x, mu, nu, by);
      }
      sum = sum + for_each_of(start, [&](int t) { return weight.plaquette(mu, nu, t); }) * staple;
    }
  }
  return sum;
}

/// The product of links along a path. Links of 12 reals are in SU(3), so two rows of their product give the third.
template <class Links, class Link, class... More>
TREFOIL_INLINE Link path_product(const Link& first, const More&... more) {
  if constexpr (std::is_same_v<Links, Accessor<Item::link12, typename Links::Stored>>) {
    const auto top = (rows<2>(first, 0) * ... * more);
    return stack(top, third_row(top));
  } else {
    return (first * ... * more);
  }
}

/// U_mu(x) U_nu(x + mu)
template <class Links>
TREFOIL_INLINE auto corner(const Links& u, const Site& x, int mu, int nu) {
  return path_product<Links>(u(x, mu), u(x + x.step(mu, 1), nu));
}

/// Re tr of the six plaquettes that start at x.
template <class Links>
TREFOIL_INLINE double plaquette_sum(const Links& u, const Site& x) {
  double sum = 0;
  TREFOIL_UNROLL
  for (int mu = 0; mu < 3; ++mu) {
    TREFOIL_UNROLL
    for (int nu = mu + 1; nu < 4; ++nu) {
      sum += inner_product(corner(u, x, nu, mu), corner(u, x, mu, nu)).re;
    }
  }
  return sum;
}

/// Re tr of the rectangle with two steps along mu and one along nu, whose lower long side has its middle at x. So it
/// reaches no further than one site.
TREFOIL_INLINE double rectangle_trace(const FullLinks& u, const Site& x, int mu, int nu) {
  const Point start = x + x.step(mu, -1);
  const Point up = x.step(nu, 1);
  const ColourMatrix<double> upper = u(start, nu) * u(start + up, mu) * u(x + up, mu);
  return inner_product(upper, u(start, mu) * u(x, mu) * u(x + x.step(mu, 1), nu)).re;
}

}  // namespace trefoil::detail
