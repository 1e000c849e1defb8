// Whole forces against the reference values, finite differences and gauge transformations.
#include "support/support.hpp"

namespace trefoil::test {
namespace {

DiracParameters heavier(DiracParameters light) {
  light.mu = 0.4;
  return light;
}

template <class Real>
void expect_two_flavours(const GaugeField<Real>& u, const Variant& quarks, const SolverOptions& solver,
                         double tolerance) {
  const auto psi = noise_spinor<Real>(u.lattice());
  MomentumField<Real> force(u.lattice());
  for (const auto& [scheme, parameters] : in_all_schemes(quarks.parameters)) {
    const CloverDirac m(u, parameters);
    const ActionReport report = two_flavour_force(force, m, psi.part(m.domain()), {1, Update::overwrite, solver});
    expect_reference(quarks.name + "/two_flavours/" + scheme, report.action, force, tolerance);
  }
}

TEST(TwoFlavours, MatchTheReference) {
  const auto u = noise_links(make_lattice());
  for (const Variant& quarks : reference_quarks()) expect_two_flavours(u, quarks, precise, 1e-11);
}

TEST(TwoFlavours, KeepTheirPhasesUnderCompressionAndLeaveTheLinks) {
  const auto u = noise_links(make_lattice(), {LinkFormat::reals12});
  const Global before = gather(u);
  Variant quarks = reference_quarks()[2];
  quarks.parameters.inverse = CloverInverse::stored;
  expect_two_flavours(u, quarks, precise, 1e-11);
  EXPECT_TRUE(gather(u) == before);
}

TEST(TwoFlavours, MatchTheReferenceInSingle) {
  for (const LinkFormat format : {LinkFormat::reals18, LinkFormat::reals12}) {
    expect_two_flavours(noise_links<float>(make_lattice(), {format}), reference_quarks()[2], {.tolerance = 2e-6}, 5e-5);
  }
}

TEST(Ratio, MatchesTheReference) {
  const auto u = noise_links(make_lattice());
  const auto psi = noise_spinor(u.lattice());
  for (const auto& [scheme, parameters] : in_all_schemes(reference_quarks()[1].parameters)) {
    const CloverDirac light(u, parameters);
    const CloverDirac heavy(u, heavier(parameters));
    MomentumField<double> force(u.lattice());
    const ActionReport report = ratio_force(force, light, heavy, psi.part(light.domain()), {.solver = precise});
    expect_reference("ratio/heavy_mu=0.4/" + scheme, report.action, force);
  }
}

TEST(Ratio, StartsFromTheNormOfItsNoise) {
  const auto u = noise_links(small_lattice());
  const CloverDirac light(u, with_scheme(twisted_quarks, EvenOdd::symmetric));
  const CloverDirac heavy(u, heavier(light.parameters()));
  SpinorField<double> phi(u.lattice(), {light.domain()});
  draw_gaussian(phi, 7);
  const double expected = norm2(phi);
  draw_pseudofermion(phi, light, 7);
  solve_adjoint(phi, heavy, phi, precise);
  EXPECT_NEAR(ratio_action(light, heavy, phi, precise).action, expected, 1e-11 * expected);
}

TEST(TwoFlavours, AreTheSlopeOfTheirAction) {
  const auto u = noise_links(small_lattice());
  for (const Variant& variant : all_operators()) {
    const CloverDirac m(u, variant.parameters);
    const auto phi = noise_spinor(u.lattice(), m.domain());
    MomentumField<double> force(u.lattice());
    two_flavour_force(force, m, phi, {.solver = precise});
    const auto action = [&](const GaugeField<double>& links) {
      return two_flavour_action(CloverDirac(links, m.parameters()), phi, precise).action;
    };
    EXPECT_LT(derivative_error(u, force, action, {.step = 2e-3}), 1e-7) << variant.name;
  }
}

TEST(Ratio, InKappaAndMuIsTheSlopeOfItsAction) {
  const auto u = noise_links(small_lattice());
  for (const Variant& variant : all_operators()) {
    const CloverDirac light(u, variant.parameters);
    DiracParameters heavy = heavier(variant.parameters);
    heavy.kappa = 0.11;
    const auto phi = noise_spinor(u.lattice(), light.domain());
    MomentumField<double> force(u.lattice());
    ratio_force(force, light, CloverDirac(u, heavy), phi, {.solver = precise});
    const auto action = [&](const GaugeField<double>& links) {
      return ratio_action(CloverDirac(links, light.parameters()), CloverDirac(links, heavy), phi, precise).action;
    };
    EXPECT_LT(derivative_error(u, force, action, {.step = 2e-3}), 1e-7) << variant.name;
  }
}

TEST(DerivativeCheck, NoticesAWrongForce) {
  const auto u = noise_links(small_lattice());
  MomentumField<double> force(u.lattice());
  add_log_det_force(force, 1, CloverDirac(u, twisted_quarks), Parity::even);
  const auto action = [](const GaugeField<double>& links) {
    return CloverDirac(links, twisted_quarks).log_det_action(Parity::odd);
  };
  EXPECT_GT(derivative_error(u, force, action), 0.01);
}

TEST(TwoFlavours, AreGaugeCovariant) {
  const Lattice lattice = small_lattice();
  const Global g = noise_matrices(8, lattice.volume(), 2);
  // g(x) m g(x + reach mu)^dagger on each link
  const auto transformed = [&](Global field, int reach) {
    for (std::int64_t link = 0; link < 4 * lattice.volume(); ++link) {
      const std::int64_t end = neighbour(lattice, link / 4, static_cast<int>(link % 4), reach);
      set_matrix(field, link, matrix_at(g, link / 4) * matrix_at(field, link) * dagger(matrix_at(g, end)));
    }
    return field;
  };
  const auto u = noise_links(lattice);
  const auto phi = noise_spinor(lattice);
  GaugeField<double> gu(lattice);
  scatter(gu, transformed(gather(u), 1));
  const Global plain_phi = gather(phi);
  Global turned(plain_phi.size());
  for (std::size_t k = 0; k < turned.size(); ++k) {
    for (std::size_t b = 0; b < 3; ++b) turned[k] += g[k / 12 * 9 + k % 3 * 3 + b] * plain_phi[k / 3 * 3 + b];
  }
  SpinorField<double> g_phi(lattice);
  scatter(g_phi, turned);

  for (const auto& [scheme, parameters] : in_all_schemes(twisted_quarks)) {
    MomentumField<double> force(lattice);
    MomentumField<double> g_force(lattice);
    const CloverDirac m(u, parameters);
    const double action = two_flavour_force(force, m, phi.part(m.domain()), {.solver = precise}).action;
    const double g_action =
        two_flavour_force(g_force, CloverDirac(gu, parameters), g_phi.part(m.domain()), {.solver = precise}).action;
    EXPECT_NEAR(g_action / action, 1, 1e-12) << scheme;
    EXPECT_LT(distance(gather(g_force), transformed(gather(force), 0)), 1e-11) << scheme;
  }
}

}  // namespace
}  // namespace trefoil::test
