// The Wilson flow, and APE smearing.
#include <numbers>

#include "support/boundaries.hpp"

namespace trefoil::test {
namespace {

void expect_slices(const std::string& name, const std::vector<double>& first, std::vector<double> second = {}) {
  const std::vector<double> expected = reference_list(name);
  second.resize(first.size());
  ASSERT_EQ(first.size(), expected.size());
  for (std::size_t t = 0; t < first.size(); ++t) {
    EXPECT_NEAR(first[t] + second[t], expected[t], 1e-11 * (1 + std::abs(expected[t]))) << name << ' ' << t;
  }
}

TEST(Flow, MatchesTheReferenceWithEveryBoundary) {
  for (const BoundaryKind kind : boundary_kinds) {
    auto u = noise_links(make_lattice(reference_extents, boundary_of_kind(kind)));
    const FlowReport flow = wilson_flow(u, {.step = 0.02, .time = 0.06});
    const std::string name = std::string("flow/") + boundary_name(kind);
    ASSERT_EQ(flow.time.size(), 4);
    expect_reference(name + "/links", u);
    const FlowSlices& last = flow.slices.back();
    expect_slices(name + "/plaquette_energy", last.space_plaquettes, last.time_plaquettes);
    expect_slices(name + "/clover_energy", last.space_clover, last.time_clover);
    expect_slices(name + "/charge", last.charge);
    if (kind != BoundaryKind::periodic) continue;
    EXPECT_NEAR(flow.clover_energy.back(), clover_observables(u).energy_density, 1e-13);
    EXPECT_NEAR(flow.plaquette_energy.back(), 36 * (1 - plaquette(u)), 1e-12);
  }
}

TEST(Flow, WithAdaptiveStepsFollowsThatWithFineOnes) {
  auto fine = noise_links(small_lattice());
  auto adaptive = fine;
  const FlowReport small_steps = wilson_flow(fine, {.step = 0.01, .time = 0.49});
  const FlowReport found = wilson_flow(adaptive, {.time = 0.49});
  EXPECT_EQ(found.time.size(), 15);
  EXPECT_LT(found.steps, small_steps.steps);
  EXPECT_NEAR(found.clover_energy.back() / small_steps.clover_energy.back(), 1, 1e-4);
  expect_error("beyond which it is unstable", [&] { flow_step(fine, 0.2); });
}

// A weak plane wave decays as exp(-t p^2), where the anisotropy stretches the momentum in time.
TEST(Flow, DampsAWaveAtTheRateOfItsAnisotropicMomentum) {
  const Lattice lattice = small_lattice();
  const int slices = lattice.extents()[3];
  const double p = 2 * std::numbers::pi / slices;
  Global links(36 * lattice.volume());
  for (std::int64_t link = 0; link < 4 * lattice.volume(); ++link) {
    const std::int64_t t = link / 4 * slices / lattice.volume();
    const double angle = link % 4 == 0 ? 1e-3 * std::cos(p * static_cast<double>(t)) : 0;
    for (int c = 0; c < 3; ++c) links[9 * link + 4 * c] = std::polar(1.0, angle * (c - 1));
  }
  GaugeField<double> u(lattice);
  scatter(u, links);
  const FlowReport flow = wilson_flow(u, {.step = 0.002, .time = 0.02, .anisotropy = 3});
  EXPECT_NEAR(std::log(flow.clover_energy.back() / flow.clover_energy.front()), -2 * 0.02 * 9 * (2 - 2 * std::cos(p)),
              1e-4);
}

TEST(FlowScales, AreWhereTheCurvesPassTheirLevels) {
  std::vector<double> time;
  std::vector<double> energy;  // t^2 E = 0.1 t + 0.02 t^3
  std::vector<double> space;
  for (int k = 1; k <= 40; ++k) {
    time.push_back(k * k / 400.0);
    energy.push_back(0.1 / time.back() + 0.02 * time.back());
    space.push_back(0.6 * energy.back());
  }
  const FlowScales scales = flow_scales(time, energy, space);
  EXPECT_NEAR(0.1 * scales.t0 + 0.02 * std::pow(scales.t0, 3), 0.3, 1e-12);
  EXPECT_NEAR(0.1 * std::pow(scales.w0, 2) + 0.06 * std::pow(scales.w0, 6), 0.3, 1e-12);
  const FlowScales mistuned = flow_scales(time, energy, space, 4);
  EXPECT_NEAR(mistuned.anisotropy, 4 * std::sqrt(1.5), 1e-10);
  EXPECT_TRUE(std::isnan(mistuned.t0) && mistuned.why_none.find("flow again") != std::string::npos);
  const auto early = [](const std::vector<double>& list) { return std::span(list).first(20); };
  EXPECT_TRUE(std::isnan(flow_scales(early(time), early(energy), early(space)).w0));
}

TEST(ApeSmearing, MatchesTheReference) {
  auto u = noise_links(make_lattice());
  ape_smear(u, u, {.alpha = 0.5});
  expect_reference("ape", u);
}

}  // namespace
}  // namespace trefoil::test
