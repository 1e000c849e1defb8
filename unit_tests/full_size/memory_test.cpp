// Long runs hold no more memory than short ones.
#include "exec/device.hpp"
#include "lattice/state.hpp"
#include "support/any_size.hpp"
#include "support/quenched.hpp"

namespace trefoil::test {
namespace {

const MultigridOptions one_round{.blocks = {{4, 4, 4, 4}}, .vectors = {8}, .setup_rounds = 1};

/// Every trajectory from the second on has the same peak and leaves the same bytes, scratch included. The second half
/// of them takes nothing more from a GPU, which nothing else may use meanwhile. Each is one short step.
void expect_flat_memory(GaugeField<double>& u, const DiracParameters& quarks, Multigrid* multigrid, int trajectories) {
  // GCR takes scratch for each direction that it reaches, and every solve reaches two.
  const FermionOptions options{1e-5, 1e-7, {.restart = 2, .multigrid = multigrid}};
  Hmc hmc(u, {{Integrator::leapfrog, 1, {two_flavour_term(u, quarks, options), gauge_term(u, 5.6)}}}, {0.01, 1});
  MemoryUse second;
  std::size_t available = 0;
  for (int number = 1; number <= trajectories; ++number) {
    u.lattice().reset_peak_memory();
    hmc.trajectory(number, Metropolis::no);
    const MemoryUse now = u.lattice().memory_use();
    if (number <= 2) second = now;
    if (number == trajectories / 2) available = detail::device_of(u.lattice()).capacity().available;
    ASSERT_EQ(now.bytes, second.bytes) << "after trajectory " << number;
    ASSERT_EQ(now.peak_bytes, second.peak_bytes) << "in trajectory " << number;
  }
  EXPECT_GE(detail::device_of(u.lattice()).capacity().available, available);
}

TEST(DISABLED_FullSize, MemoryIsFlatOverTwentySetups) {
  if (world().size() > 1) GTEST_SKIP() << "needs one rank";
  expect_flat_memory_over_setups(CloverDirac(quenched(), light), one_round);
}

TEST(DISABLED_FullSize, MemoryIsFlatOverTwentyTrajectories) {
  if (world().size() > 1) GTEST_SKIP() << "needs one rank";
  auto u = quenched();
  expect_flat_memory(u, light, nullptr, 20);
}

TEST(DISABLED_FullSize, MemoryIsFlatOverTwoHundredTrajectoriesWithMultigrid) {
  if (world().size() > 1) GTEST_SKIP() << "needs one rank";
  constexpr int trajectories = 200;
  auto u = thermalised(make_lattice({8, 8, 8, 8}));
  DiracParameters quarks = light;
  quarks.kappa = 0.125;
  Multigrid multigrid(CloverDirac(u, quarks), one_round);
  expect_flat_memory(u, quarks, &multigrid, trajectories);
  EXPECT_GE(multigrid.counts().setups, trajectories);
  EXPECT_GE(multigrid.counts().rebuilds, trajectories);
}

}  // namespace
}  // namespace trefoil::test
