#include "trefoil/force/check.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "field/checks.hpp"
#include "trefoil/field/linear_algebra.hpp"
#include "trefoil/field/random.hpp"
#include "trefoil/gauge/update.hpp"

namespace trefoil {

double derivative_error(const GaugeField<double>& u, const MomentumField<double>& force,
                        const std::function<double(const GaugeField<double>&)>& action,
                        const DerivativeCheckOptions& options) {
  detail::require_same_lattice("derivative_error", u, force);
  const double step = options.step;
  if (!(step > 0)) detail::fail("derivative_error: the step {} is not positive", step);
  MomentumField<double> direction(u.lattice());
  draw_gaussian(direction, options.seed);
  GaugeField<double> moved(u);
  const auto action_at = [&](double eps) {
    moved = u;
    update_links(moved, eps, direction);
    return action(moved);
  };
  const auto difference = [&](double eps) {
    const double ahead = action_at(eps);
    return ahead - action_at(-eps);
  };
  const double near = difference(step);
  const double slope = (8 * near - difference(2 * step)) / (12 * step);
  const double gap = std::abs(2 * inner_product(direction, force) - slope);
  return gap == 0 ? 0 : gap / std::max(std::abs(slope), std::sqrt(2 * norm2(force)));
}

}  // namespace trefoil
