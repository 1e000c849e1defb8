// Smeared links, loops and the heatbath.
#include "algebra/su2.hpp"
#include "lattice/rank_grid.hpp"
#include "support/support.hpp"

namespace trefoil::test {
namespace {

constexpr FatLinkWeights asqtad{5. / 8, 1. / 16, 1. / 64, 1. / 384, -1. / 16};

TEST(Smearing, MatchesTheReferenceAtEverySufficientRadius) {
  const Lattice lattice = make_lattice();
  GaugeField<double> out(lattice);
  for (const Coordinates& radius : {Coordinates{}, Coordinates{1, 3, 2, 1}}) {
    const LinkFormat format = radius[0] == 0 ? LinkFormat::reals18 : LinkFormat::reals12;
    auto u = noise_links(lattice, {format, sufficient(lattice, radius)});
    fat_links(out, u, asqtad);
    expect_reference("fat_links/asqtad", out);
    long_links(out, noise_links(lattice, {format, sufficient(lattice, radius, 2)}));
    expect_reference("long_links", out);
    stout_smear(out, u, {0.1, 2});
    stout_smear(u, u, {0.1});
    expect_reference("stout/rho=0.1", u);
    stout_smear(u, u, {0.1});
    EXPECT_LT(distance(u, out), 1e-14);
  }
  GaugeField<float> single(lattice);
  stout_smear(single, noise_links<float>(lattice), {0.1});
  expect_reference("stout/rho=0.1", single, 1e-6);
}

TEST(Smearing, CountsItsPathsAndRefusesBadInput) {
  const Lattice lattice = small_lattice();
  const GaugeField<double> unit(lattice);
  GaugeField<double> out(lattice);
  fat_links(out, unit, {2, 0.5, 0, 0, 0.25});
  EXPECT_NEAR(link_trace(out), 2 + 6 * 0.5 + 6 * 0.25, 1e-14);
  GaugeField<double> compressed(lattice, {LinkFormat::reals12});
  expect_error("needs 18 reals", [&] { fat_links(compressed, unit, asqtad); });
  expect_error("rho is nan", [&] { stout_smear(out, unit, {NAN}); });
  if (world().size() == 1) return;
  GaugeField<double> bare(lattice, {.radius = Coordinates{}});
  expect_error("radius of 2",
               [&] { long_links(out, GaugeField<double>(lattice, {.radius = sufficient(lattice, {})})); });
  expect_error("fat_links needs a halo radius of 1", [&] { fat_links(out, bare, asqtad); });
  expect_error("radius of 1", [&] { stout_smear(out, bare, {0.1}); });
  expect_error("radius of 1", [&] { rectangle(bare); });
  expect_error("radius of 1", [&] { clover_observables(bare); });
  expect_error("radius of 1", [&] { heatbath_sweep(bare, 0, {.beta = 6, .seed = 1}); });
}

TEST(Loops, RectanglesAndPolyakovLoopsMatchPlainResults) {
  const Lattice lattice = make_lattice();
  const auto volume = static_cast<double>(lattice.volume());
  // The Iwasaki action at beta = 2 is 2 (6 V (1 - 8 c1) (1 - plaquette) + 12 V c1 (1 - rectangle)), with c1 = -0.331.
  const double expected =
      1 + (21100.67927303291 / (2 * volume) - 6 * 3.648 * (1 - reference_number("plaquette"))) / (12 * 0.331);
  const Global links = gather(noise_links(lattice));
  for (const Coordinates& radius : {Coordinates{}, Coordinates{2, 1, 3, 2}}) {
    const auto u = noise_links(lattice, {.radius = sufficient(lattice, radius)});
    EXPECT_NEAR(rectangle(u), expected, 1e-12);
    for (int mu = 0; mu < 4; ++mu) {
      detail::Complex<double> sum{};
      for (std::int64_t site = 0; site < lattice.volume(); ++site) {
        Matrix3 line = detail::identity<double, 3>();
        for (int k = 0; k < lattice.extents()[mu]; ++k) {
          line = line * matrix_at(links, 4 * neighbour(lattice, site, mu, k) + mu);
        }
        sum = sum + trace(line);
      }
      EXPECT_LT(std::abs(polyakov_loop(u, mu) - std::complex(sum.re, sum.im) / (3 * volume)), 1e-14);
    }
  }
}

// One unit of flux in each of two dual planes, along diag(1, -1, 0), has the charge 2 in the continuum.
TEST(Loops, ConstantFluxHasItsChargeAndEnergy) {
  const Lattice lattice = make_lattice();
  const Coordinates& l = lattice.extents();
  for (const auto& [order, sign] : {std::pair{Coordinates{0, 1, 2, 3}, 1}, {{0, 2, 1, 3}, -1}, {{0, 3, 1, 2}, 1}}) {
    const std::array flux{2 * M_PI / (l[order[0]] * l[order[1]]), 2 * M_PI / (l[order[2]] * l[order[3]])};
    Global links(36 * lattice.volume());
    for (std::int64_t site = 0; site < lattice.volume(); ++site) {
      const Coordinates x = detail::coordinates_of(site, l);
      for (int k = 0; k < 4; ++k) {
        const int mu = order[k];
        const int nu = order[k ^ 1];
        const double angle = flux[k / 2] * (k % 2 == 1 ? x[nu] : x[mu] == l[mu] - 1 ? -l[mu] * x[nu] : 0);
        set_matrix(links, 4 * site + mu, detail::exponential({{0, 0, 0, 0, 0, 0, angle, -angle, 0}}));
      }
    }
    GaugeField<double> u(lattice);
    scatter(u, links);
    const CloverObservables result = clover_observables(u);
    EXPECT_NEAR(result.topological_charge, 2 * sign * std::sin(flux[0]) / flux[0] * std::sin(flux[1]) / flux[1], 1e-12);
    EXPECT_NEAR(result.energy_density, 2 * (std::pow(std::sin(flux[0]), 2) + std::pow(std::sin(flux[1]), 2)), 1e-13);
  }
}

TEST(Heatbath, DrawsSu2WithTheRightMean) {
  constexpr int draws = 40000;
  for (const double alpha : {0.0, 0.7, 1.9, 2.1, 16.0}) {
    double mean = 0;
    for (int n = 0; n < draws; ++n) {
      detail::RandomStream stream(1, detail::Purpose::heatbath, n, 0);
      mean += draw_su2(stream, alpha).a.re / draws;
    }
    const double expected = alpha == 0 ? 0 : std::cyl_bessel_i(2, alpha) / std::cyl_bessel_i(1, alpha);
    EXPECT_NEAR(mean, expected, 4 * std::min(0.5, 1.3 / alpha) / std::sqrt(draws)) << alpha;  // four standard errors
  }
}

TEST(Heatbath, IgnoresTheGridAndOverRelaxesAtConstantAction) {
  const Lattice lattice = small_lattice();
  GaugeField<double> u(lattice, {LinkFormat::reals12, Coordinates{1, 2, 1, 1}});
  GaugeField<double> alone(Lattice(Communicator(MPI_COMM_SELF), {lattice.extents()}));
  GaugeField<double> unrelaxed(lattice);
  heatbath_sweep(u, 3, {.beta = 6, .seed = 1, .over_relaxations = 2});
  heatbath_sweep(alone, 3, {.beta = 6, .seed = 1, .over_relaxations = 2});
  heatbath_sweep(unrelaxed, 3, {.beta = 6, .seed = 1, .over_relaxations = 0});
  EXPECT_LT(distance(u, alone), 1e-13);
  EXPECT_GT(distance(u, unrelaxed), 0.1);
  EXPECT_NEAR(plaquette(u), plaquette(unrelaxed), 1e-14);
  expect_error("beta is", [&] { heatbath_sweep(u, 0, {}); });
}

TEST(Heatbath, FollowsTheStrongCouplingSeries) {
  GaugeField<double> u(make_lattice());
  double mean = 0;
  for (int sweep = 0; sweep < 14; ++sweep) {
    heatbath_sweep(u, sweep, {.beta = 1, .seed = 1, .over_relaxations = 0});
    if (sweep >= 4) mean += plaquette(u) / 10;
  }
  EXPECT_NEAR(mean, 1. / 18 + 1. / 216 - 5. / 93312, 2.6e-3);  // four standard errors
}

}  // namespace
}  // namespace trefoil::test
