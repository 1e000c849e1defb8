#include "support/support.hpp"

namespace trefoil::test {
namespace {

struct Evolved {
  Global links;
  std::uint64_t seed;
};

Evolved after_one_trajectory(const HmcOptions& options) {
  GaugeField<double> u = noise_links(small_lattice());
  Hmc hmc(u, {{Integrator::omelyan, 4, {gauge_term(u, 5.6)}}}, options);
  hmc.trajectory(1, Metropolis::no);
  return {gather(u), hmc.seed()};
}

TEST(Seeds, ChainsWithoutOneDifferAndCanBeRepeated) {
  const Evolved first = after_one_trajectory({});
  EXPECT_GT(distance(after_one_trajectory({}).links, first.links), 0.1);
  EXPECT_TRUE(after_one_trajectory({.seed = first.seed}).links == first.links);
  EXPECT_LT(first.seed, std::uint64_t{1} << 53);
}

TEST(Seeds, HeatbathsWithoutOneDiffer) {
  GaugeField<double> a(small_lattice());
  GaugeField<double> b = a;
  heatbath_sweep(a, 0, {.beta = 6});
  heatbath_sweep(b, 0, {.beta = 6});
  EXPECT_GT(distance(a, b), 0.1);
}

TEST(Seeds, ForAStartDependOnEveryLinkAndNotOnTheRankGrid) {
  GaugeField<double> u = noise_links(small_lattice());
  const std::uint64_t seed = seed_for_start(1, u);
  EXPECT_EQ(seed_for_start(1, noise_links(Lattice(Communicator(MPI_COMM_SELF), {u.lattice().extents()}))), seed);
  EXPECT_NE(seed_for_start(2, u), seed);
  Global links = gather(u);
  links.back().real(std::nextafter(links.back().real(), 2.0));
  scatter(u, links);
  EXPECT_NE(seed_for_start(1, u), seed);
}

}  // namespace
}  // namespace trefoil::test
