// Quenched ensembles whose flow scale, topology and pion mass are published. Each takes under a minute on an H100.
#include <fmt/core.h>

#include "support/support.hpp"

namespace trefoil::test {
namespace {

using Rows = std::vector<std::vector<double>>;
using Means = std::span<const double>;

/// What `measure` gives on `count` configurations that lie so many sweeps apart.
template <class Measure>
Rows quenched_rows(const Coordinates& extents, double beta, int count, int apart, const Measure& measure) {
  constexpr int thermalisation = 300;
  GaugeField<double> u(make_lattice(extents));
  Rows rows;
  for (int sweep = 1; std::ssize(rows) < count; ++sweep) {
    heatbath_sweep(u, sweep, {.beta = beta, .seed = 1});
    if (sweep > thermalisation && sweep % apart == 0) rows.push_back(measure(u, std::ssize(rows)));
  }
  return rows;
}

void expect_published(const char* name, const Estimate& found, double value, double error) {
  if (world().rank() == 0) fmt::print("{} = {:.4f} +- {:.4f}, tau {:.2f}\n", name, found.mean, found.error, found.tau);
  EXPECT_NEAR(found.mean, value, 3 * std::hypot(found.error, error)) << name << ' ' << found.why_no_error;
}

// Cè, Consonni, Engel and Giusti, arXiv:1506.06052, who take the charge at t0.
TEST(DISABLED_Published, FlowScaleAndTopologicalCharge) {
  constexpr std::size_t at_t0 = 28;
  std::vector<double> times;
  const Rows rows = quenched_rows({16, 16, 16, 16}, 5.96, 600, 15, [&](GaugeField<double> u, auto) {
    const FlowReport flow = wilson_flow(u, {.step = 0.1, .time = 3.2});
    times = flow.time;
    std::vector<double> row = flow.clover_energy;
    row.push_back(std::pow(flow.charge[at_t0], 2));
    return row;
  });
  const auto t0 = [&](Means means) {
    return flow_scales(times, means.first(times.size()), means.first(times.size())).t0;
  };
  expect_published("t0", estimate_function(rows, t0), 2.78867, 0.00016);
  expect_published("Q^2", estimate_function(rows, [](Means means) { return means.back(); }), 5.167, 0.006);
}

// Göckeler and others, hep-lat/9707021.
TEST(DISABLED_Published, PionMass) {
  const Rows rows = quenched_rows({16, 16, 16, 32}, 6.0, 150, 15, [](const GaugeField<double>& u, auto number) {
    const CloverDirac m(u, {.kappa = 0.1324, .csw = 1.769, .even_odd = EvenOdd::symmetric});
    const MesonOptions source{.source = MesonSource::stochastic,
                              .site = {0, 0, 0, static_cast<int>(11 * number % 32)},
                              .seed = static_cast<std::uint64_t>(number),
                              .solver = {.method = Method::bicgstab}};
    return measure_mesons(m, source).pp;
  });
  const auto mass = [](Means pp) {  // of the cosh that passes through the times 11 and 16
    return std::acosh((pp[11] + pp[21]) / (2 * pp[16])) / 5;
  };
  expect_published("pion mass", estimate_function(rows, mass), 0.5039, 0.0007);
}

}  // namespace
}  // namespace trefoil::test
