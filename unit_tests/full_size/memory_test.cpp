// Long runs hold no more memory than short ones.
#include "support/any_size.hpp"
#include "support/quenched.hpp"

namespace trefoil::test {
namespace {

const MultigridOptions rough{.blocks = {{4, 4, 4, 4}}, .vectors = {8}, .setup_rounds = 1};

/// Every trajectory from the second on leaves the same bytes. Each is one short step, and moves the links.
void expect_flat_memory(GaugeField<double>& u, const DiracParameters& quarks, Multigrid* multigrid, int trajectories) {
  const FermionOptions options{1e-5, 1e-7, {.multigrid = multigrid}};
  Hmc hmc(u, {{Integrator::leapfrog, 1, {two_flavour_term(u, quarks, options), gauge_term(u, 5.6)}}}, {0.01});
  std::size_t second = 0;
  for (int number = 1; number <= trajectories; ++number) {
    hmc.trajectory(number, Metropolis::no);
    // The idle scratch of GCR follows the length of its solves, and each set-up frees it.
    if (multigrid != nullptr) u.lattice().release_scratch();
    if (number <= 2) second = u.lattice().memory_use().bytes;
    ASSERT_EQ(u.lattice().memory_use().bytes, second) << "after trajectory " << number;
  }
}

TEST(DISABLED_FullSize, MemoryIsFlatOverTwentySetups) {
  if (world().size() > 1) GTEST_SKIP() << "needs one rank";
  expect_flat_memory_over_setups(CloverDirac(quenched(), light), rough);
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
  Multigrid multigrid(CloverDirac(u, quarks), rough);
  expect_flat_memory(u, quarks, &multigrid, trajectories);
  EXPECT_GE(multigrid.counts().setups, trajectories);
  EXPECT_GE(multigrid.counts().rebuilds, trajectories);
}

}  // namespace
}  // namespace trefoil::test
