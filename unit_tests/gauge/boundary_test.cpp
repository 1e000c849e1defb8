// Gauge fields with a boundary in time, and anisotropic ones.
#include <numbers>

#include "support/boundaries.hpp"
#include "support/forces.hpp"

namespace trefoil::test {
namespace {

constexpr LoopWeights anisotropic_weights{1.5, 6.0, -0.1, -0.4, -0.2};

/// How far the links are from their boundary.
double boundary_error(const GaugeField<double>& u) {
  auto imposed = u;
  impose_boundary(imposed);
  return distance(u, imposed);
}

TEST(Boundaries, MatchTheReferenceInTheActionAndInSmearing) {
  const auto expect_both = [](const std::string& action, const TermPtr& term, const std::string& smearing,
                              const GaugeField<double>& u, const StoutSmearing& stout) {
    expect_reference("gauge/" + action, action_of({term}, u.lattice()), force_of({term}, u.lattice()));
    expect_reference("stout/" + smearing, SmearedLinks(u, stout).smeared());
  };
  for (const BoundaryKind kind : bounded_kinds) {
    for (const LinkFormat format : {LinkFormat::reals18, LinkFormat::reals12}) {
      const auto u = noise_links(make_lattice(reference_extents, boundary_of_kind(kind)), {format});
      expect_both(boundary_name(kind), gauge_term(u, bounded_gauge), boundary_name(kind), u, {0.1});
    }
  }
  const auto u = noise_links(make_lattice());
  expect_both("anisotropic", anisotropic_gauge_term(u, anisotropic_weights), "space", u, {0.14, 1, spatial_directions});
}

TEST(Boundaries, LeaveTheGaugeForceTheSlopeOfItsAction) {
  for (const BoundaryKind kind : bounded_kinds) {
    auto u = noise_links(small_lattice(boundary_of_kind(kind)));
    EXPECT_LT(slope_error({gauge_term(u, bounded_gauge)}, u), 1e-7) << boundary_name(kind);
    EXPECT_LT(slope_error({gauge_term(u, {.beta = 6, .cg = {0.8, 1.2}})}, u), 1e-7) << boundary_name(kind);
  }
  auto u = noise_links(small_lattice());
  EXPECT_LT(slope_error({anisotropic_gauge_term(u, anisotropic_weights)}, u), 1e-7);
}

TEST(Boundaries, AreKeptByAllThatMakesOrMovesLinks) {
  for (const BoundaryKind kind : bounded_kinds) {
    SCOPED_TRACE(boundary_name(kind));
    GaugeField<double> u(small_lattice(boundary_of_kind(kind)));
    EXPECT_EQ(boundary_error(u), 0);
    draw_links(u, {.width = 0.3, .seed = 1});
    EXPECT_EQ(boundary_error(u), 0);
    heatbath_sweep(u, 0, {.beta = 6, .seed = 1});
    EXPECT_EQ(boundary_error(u), 0);
    MomentumField<double> everywhere(u.lattice());
    MomentumField<double> drawn(small_lattice());
    draw_gaussian(drawn, 3);
    scatter(everywhere, gather(drawn));
    update_links(u, 0.01, everywhere);
    EXPECT_EQ(boundary_error(u), 0);

    const SmearedLinks stout(u, {0.1, 1});
    const TermPtr quarks = two_flavour_term(stout, with_scheme(bounded_quarks, EvenOdd::asymmetric));
    Hmc hmc(u, {{Integrator::force_gradient, 2, {quarks, gauge_term(u, bounded_gauge)}}}, {0.1, 1});
    EXPECT_LT(std::abs(hmc.trajectory(1, Metropolis::no).delta_h), 0.01);
    EXPECT_LT(hmc.check_reversibility(2).links, 1e-9);
    EXPECT_EQ(boundary_error(u), 0);
    EXPECT_EQ(boundary_error(stout.smeared()), 0);
  }
}

TEST(Boundaries, LeaveAbsentPlaquettesOutOfTheMean) {
  EXPECT_NEAR(plaquette(GaugeField<double>(small_lattice({BoundaryKind::open}))), 1, 1e-15);
}

// The minimum is the Abelian field whose angles run linearly from one end to the other.
TEST(Boundaries, OfASchroedingerFunctionalGiveTheClassicalBackgroundField) {
  if (world().size() > 2) GTEST_SKIP() << "hundreds of forces are slow on more ranks than cores";
  constexpr double third = std::numbers::pi / 3;
  const Lattice lattice = make_lattice({4, 4, 4, 4}, {BoundaryKind::sf, {-third, 0, -3 * third, third}});
  Global background(36 * lattice.volume());
  for (std::int64_t link = 0; link < 4 * lattice.volume(); ++link) {
    const std::int64_t t = link / 256;
    const std::array<double, 3> angles{-third * (1 + 0.5 * static_cast<double>(t)), third * static_cast<double>(t) / 4,
                                       third * (1 + 0.25 * static_cast<double>(t))};
    for (int c = 0; c < 3; ++c) background[9 * link + 4 * c] = std::polar(1.0, link % 4 == 3 ? 0 : angles[c] / 4);
  }
  GaugeField<double> u(lattice);
  scatter(u, background);
  const std::vector wilson{gauge_term(u, 6)};
  const double least = 6 * 4 * 64 * (3 - std::cos(third / 8) - 2 * std::cos(third / 16));
  EXPECT_NEAR(action_of(wilson, lattice), least, 1e-10);
  EXPECT_LT(norm2(force_of(wilson, lattice)), 1e-24);

  MomentumField<double> kick(lattice);
  draw_gaussian(kick, 1);
  update_links(u, 0.1, kick);
  EXPECT_GT(action_of(wilson, lattice), 5 * least);
  for (int step = 0; step < 400; ++step) update_links(u, -0.11, force_of(wilson, lattice));
  EXPECT_NEAR(action_of(wilson, lattice), least, 1e-7);
}

TEST(Boundaries, ThatTheLinksDoNotHaveAreRefused) {
  const auto use = [](const TimeBoundary& made, const TimeBoundary& asked) {
    GaugeField<double> u(small_lattice(asked));
    scatter(u, gather(noise_links(small_lattice(made))));
    CloverDirac(u, {.kappa = 0.1});
  };
  const TimeBoundary sf = boundary_of_kind(BoundaryKind::sf);
  const TimeBoundary open{BoundaryKind::open};
  expect_error("has open boundaries", [&] { use(open, {}); });
  expect_error("has open boundaries", [&] { use(open, {BoundaryKind::open_sf}); });
  expect_error("last slice are not zero", [&] { use({}, open); });
  expect_error("first slice is not fixed", [&] { use({}, sf); });
  expect_error("fixed at other angles", [&] { use(sf, {BoundaryKind::sf}); });
  expect_error("as with the boundary sf", [&] { use(sf, {}); });
  expect_error("as with the boundary sf", [&] { use(sf, {BoundaryKind::open_sf}); });

  expect_error("only the last two", [] { small_lattice({BoundaryKind::open_sf, {0.5, 0.2, 0, 0}}); });

  const GaugeField<double> u(small_lattice(open));
  expect_error("is not defined with the boundary open", [&] { anisotropic_gauge_term(u, anisotropic_weights); });
  expect_error("is not defined with the boundary open", [&] { SmearedLinks(u, {0.1, 1, spatial_directions}); });
  expect_error("halo radius of 1 in", [&] {
    plaquette(GaugeField<double>(u.lattice(), {.radius = Coordinates{1, 1, 1, 0}}));
  });
}

TEST(Boundaries, GoThroughArraysThatHoldTheLinksAtOddSites) {
  for (const BoundaryKind kind : bounded_kinds) {
    const auto u = noise_links(small_lattice(boundary_of_kind(kind)));
    std::vector<int> ipt(u.lattice().local_volume());  // t is its slowest index, and the even sites come first
    std::array<int, 2> next{0, static_cast<int>(ipt.size() / 2)};
    const Coordinates& n = u.lattice().local_extents();
    for (int k = 0; k < std::ssize(ipt); ++k) {
      ipt[k] = next[(k + k / n[2] + k / (n[2] * n[1]) + k / (n[2] * n[1] * n[0])) % 2]++;
    }
    const ArrayLayout layout = openqcd_layout(u.lattice(), ipt);
    std::vector<double> array(72 * u.lattice().local_volume());
    export_array(array.data(), array.size(), u, layout);
    GaugeField<double> back(u.lattice());
    import_array(back, array.data(), array.size(), layout);
    EXPECT_TRUE(gather(back) == gather(u)) << boundary_name(kind);
  }
}

TEST(Boundaries, GoThroughFilesAndAreNeverTakenForAnother) {
  for (const BoundaryKind kind : bounded_kinds) {
    const auto u = noise_links(small_lattice(boundary_of_kind(kind)));
    for (const GaugeFormat format : {GaugeFormat::ildg, GaugeFormat::openqcd}) {
      const TemporaryFile file;
      write_gauge(file.path, u, {.format = format});
      EXPECT_TRUE(gather(read_gauge<double>(u.lattice(), file.path)) == gather(u));
      expect_error("boundar", [&] { check_links(read_gauge<double>(small_lattice(), file.path)); });
    }
  }
}

}  // namespace
}  // namespace trefoil::test
