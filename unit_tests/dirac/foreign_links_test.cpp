// Links as other codes leave them: with a boundary folded in, or not in SU(3) at all.
#include <numbers>

#include "support/support.hpp"

namespace trefoil::test {
namespace {

/// With the time links of the last slice multiplied by `factor`.
GaugeField<double> folded(GaugeField<double> u, std::complex<double> factor) {
  const Lattice& lattice = u.lattice();
  Global links = gather(u);
  for (std::int64_t site = lattice.volume() - lattice.volume() / lattice.extents()[3]; site < lattice.volume();
       ++site) {
    for (int k = 0; k < 9; ++k) links[36 * site + 27 + k] *= factor;
  }
  scatter(u, links);
  return u;
}

DiracParameters quarks_with(const Theta& theta) { return {.kappa = 0.11, .csw = 1.3, .theta = theta}; }

TEST(FoldedSign, IsNotAppliedTwice) {
  const GaugeField<double> u = noise_links(small_lattice());
  const GaugeField<double> signed_u = folded(u, -1);
  const SpinorField<double> psi = noise_spinor(u.lattice());
  for (const Theta& theta : {antiperiodic, Theta{0.3, 0, -0.5, 0.7}}) {
    const CloverDirac plain(u, quarks_with(theta));
    const CloverDirac foreign(signed_u, quarks_with(theta));
    EXPECT_LT(distance(applied(foreign, psi), applied(plain, psi)), 1e-14);
    MomentumField<double> expected(u.lattice());
    MomentumField<double> force(u.lattice());
    two_flavour_force(expected, plain, psi);
    two_flavour_force(force, foreign, psi);
    EXPECT_LT(distance(force, expected), 1e-8);
  }
}

TEST(FoldedSign, IsFollowedWhenTheLinksChange) {
  GaugeField<double> u = noise_links(small_lattice());
  const CloverDirac m(u, quarks_with(antiperiodic));
  const SpinorField<double> psi = noise_spinor(u.lattice());
  const SpinorField<double> expected = applied(m, psi);
  copy(u, folded(u, -1));
  EXPECT_LT(distance(applied(m, psi), expected), 1e-14);
  EXPECT_EQ(remove_boundary_signs(u), antiperiodic);
  EXPECT_LT(distance(applied(m, psi), expected), 1e-14);
}

TEST(FoldedBoundary, StandsIfThetaIsZero) {
  const GaugeField<double> u = noise_links(small_lattice());
  const SpinorField<double> psi = noise_spinor(u.lattice());
  for (const double theta : {1.0, 0.4}) {
    const CloverDirac foreign(folded(u, std::polar(1.0, std::numbers::pi * theta)), quarks_with(periodic));
    EXPECT_LT(distance(applied(foreign, psi), applied(CloverDirac(u, quarks_with({0, 0, 0, theta})), psi)), 1e-14);
  }
}

TEST(LinksFarFromSu3, AreRefusedWithTheLikelyCause) {
  GaugeField<double> u = noise_links(small_lattice());
  const DiracParameters quarks = quarks_with(antiperiodic);
  const SpinorField<double> psi = noise_spinor(u.lattice());
  expect_error("open boundaries", [&] { applied(CloverDirac(folded(u, 0), quarks), psi); });
  expect_error("boundary phase", [&] { applied(CloverDirac(folded(u, std::polar(1.0, 0.5)), quarks), psi); });

  MomentumField<double> force(u.lattice());
  draw_gaussian(force, 1);
  const CloverDirac m(u, quarks);
  scatter(u, gather(force));
  expect_error("a force or a momentum", [&] { applied(m, psi); });
  expect_error("a force or a momentum", [&] { Hmc(u, {{.terms = {gauge_term(u, 6)}}}); });
  DiracParameters unchecked = quarks;
  unchecked.link_check = LinkCheck::none;
  EXPECT_GT(distance(applied(CloverDirac(u, unchecked), psi), psi), 0.1);
}

}  // namespace
}  // namespace trefoil::test
