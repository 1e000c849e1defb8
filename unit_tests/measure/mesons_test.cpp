// The command's tests compare each channel and source with a dense propagator.
#include "support/support.hpp"

namespace trefoil::test {
namespace {

TEST(Mesons, AreTheSameOnEveryRankGrid) {
  const Lattice lattice = small_lattice();
  const auto u = noise_links(lattice);
  GaugeField<double> alone(Lattice(Communicator(MPI_COMM_SELF), {lattice.extents()}));
  alone.upload(gather(u));
  const DiracParameters quarks = with_scheme(twisted_quarks, EvenOdd::symmetric);
  const MesonOptions options{.source = MesonSource::stochastic,
                             .site = {0, 0, 0, 3},
                             .channels = {{"x", "y5"}},
                             .smearing = {0.8, 2},
                             .smears_sink = true,
                             .ape = {0.4, 1}};
  const Mesons found = measure_mesons(CloverDirac(u, quarks), options);
  const Mesons expected = measure_mesons(CloverDirac(alone, quarks), options);
  for (std::size_t t = 0; t < found.pp.size(); ++t) {
    EXPECT_NEAR(found.pp[t] / expected.pp[t], 1, 1e-8);
    EXPECT_NEAR(std::abs(found.channels[0][t] - expected.channels[0][t]), 0, 1e-8 * expected.pp[t]);
  }
  EXPECT_TRUE(std::isnan(found.pcac_mass[1]) && !found.why_no_pcac_mass.empty());
}

TEST(Mesons, FromAPointAreTheNormsOfItsPropagator) {
  const auto u = noise_links(small_lattice({BoundaryKind::open_sf}));
  const CloverDirac m(u, {.kappa = 0.12, .csw = 1, .mu = 0.1, .even_odd = EvenOdd::asymmetric, .epsilon = 0.2});
  SpinorField<double> x(u.lattice(), {.batch = 24, .flavours = 2});
  set_point_source(x, {1, 0, 1, 2});
  solve_dirac(x, m, x);
  const std::vector<double> norms = time_slice_norm2(x);
  const Mesons found = measure_mesons(m, {.site = {1, 0, 1, 2}});
  for (std::size_t t = 0; t < norms.size(); ++t) {
    EXPECT_NEAR(found.pp[t], norms[(t + 2) % norms.size()], 1e-8 * found.pp[t]);
  }
  expect_error("which has no quarks", [&] { measure_mesons(m); });
  expect_error("no product of gamma", [&] { measure_mesons(m, {.site = {0, 0, 0, 1}, .channels = {{"w"}}}); });
}

}  // namespace
}  // namespace trefoil::test
