#include "gauge/flow_kernels.hpp"

#include <numbers>

#include "field/launch.hpp"
#include "gauge/staples.hpp"

namespace trefoil::detail {
namespace {

struct TakeFlowStage {
  static constexpr LaunchShape shape = shapes::staples;
  FullLinks in, out;
  Momenta<double> before, a;
  double step, keep;
  double anisotropy2;
  Boundary boundary;

  TREFOIL_FLAT void operator()(const WideSite<double>& x, int mu) const {
    const WeightOfLoop weight(boundary, {1, mu < 3 ? anisotropy2 : 1});
    const auto moves = boundary.moves(x, mu);
    // On an open end, the loops have half the weight.
    const auto rate = select(boundary.has_quarks(x.coordinate(3)), -step, mu < 3 ? -2 * step : -step);
    const auto staples = weighted_staples<true>(in, x, mu, weight);
    auto sum = (select(moves, 1.0, 0.0) * rate) * su3_part(in(x, mu) * dagger(staples));
    if (keep != 0) sum = sum + keep * before(x, mu);
    a.store(x, mu, sum);
    out.store(x, mu, either(moves, exponential(sum) * in(x, mu), in(x, mu)));
  }
};

struct FlowDensities {
  static constexpr LaunchShape shape = shapes::staples;
  static constexpr int series = 5;
  FullLinks u;
  Tensors<double> f;
  WeightOfLoop weight;
  std::int64_t sites;
  double* densities;

  TREFOIL_INLINE void operator()(const Site& x, int) const {
    Array<double, series> sums{};
    TREFOIL_NO_UNROLL
    for (int k = 0; k < 3; ++k) {
      const auto energy = [&](int mu, int nu) {
        return weight.plaquette(mu, nu, x.coordinate(3)) *
               (1 - inner_product(corner(u, x, nu, mu), corner(u, x, mu, nu)).re / 3);
      };
      const auto traceless = [&](int mu, int nu) { return to_matrix(su3_part(to_matrix(f(x, plane_index(mu, nu))))); };
      const ColourMatrix<double> magnetic = traceless((k + 1) % 3, (k + 2) % 3);
      const ColourMatrix<double> electric = traceless(k, 3);
      sums[0] += energy((k + 1) % 3, (k + 2) % 3);
      sums[1] += energy(k, 3);
      sums[2] += norm2(magnetic);
      sums[3] += norm2(electric);
      sums[4] += (k == 1 ? -1 : 1) * inner_product(magnetic, electric).re / (4 * std::numbers::pi * std::numbers::pi);
    }
    TREFOIL_UNROLL
    for (int i = 0; i < series; ++i) densities[i * sites + x.number] = sums[i];
  }
};

}  // namespace

void launch_flow_stage(Field& out, Field& a, const Field& in, const FlowStage& stage) {
  for_sites("trefoil::gauge::flow", sites_of(out),
            TakeFlowStage{{reading(in, 1, "the flow")},
                          {writing(out)},
                          {stage.before != nullptr ? reading(*stage.before) : Location{}},
                          {writing(a)},
                          stage.step,
                          stage.keep,
                          stage.anisotropy * stage.anisotropy,
                          boundary_of(in.lattice())});
}

SliceSums sum_flow_densities(const Field& links, const Field& field_strength) {
  const Lattice& lattice = links.lattice();
  const Buffer<double> densities =
      device_of(lattice).borrow<double>("densities", FlowDensities::series * lattice.local_volume());
  for_sites("trefoil::gauge::flow_densities", {lattice},
            FlowDensities{{reading(links, 1, "the flow")},
                          {reading(field_strength)},
                          {boundary_of(lattice), isotropic_weights(6, 0)},
                          lattice.local_volume(),
                          densities.get()});
  return sum_slices(lattice, densities.get(), FlowDensities::series);
}

}  // namespace trefoil::detail
