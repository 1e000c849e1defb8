// Twisted-mass regularisations, and rational functions of a fixed degree.
#include <numbers>

#include "hmc/rational.hpp"
#include "support/forces.hpp"

namespace trefoil::test {
namespace {

const FermionOptions exact_solves{1e-12, 1e-12};
constexpr DiracParameters regularised_quarks{.kappa = 0.125, .csw = 1.3, .even_odd = EvenOdd::asymmetric};
constexpr SpectralRange fixed_range{0.02, 4};

DiracParameters with_schur_mu(double schur_mu) {
  DiracParameters quarks = regularised_quarks;
  quarks.schur_mu = schur_mu;
  return quarks;
}

std::vector<TermPtr> regularised(const GaugeField<double>& u, Regularisation::Kind kind) {
  const std::vector options(kind == Regularisation::Kind::first ? 2 : 3, exact_solves);
  return two_flavour_pieces(u, regularised_quarks, {with_schur_mu(2)}, options, {{kind, 0.5}});
}

std::vector<TermPtr> of_degree(const GaugeField<double>& u, const DiracParameters& quarks) {
  return one_flavour_pieces(u, quarks, {{0.01, 2}, std::vector(3, RationalPiece{exact_solves}), fixed_range, {}, 4});
}

TEST(ModifiedWeights, HaveTheSlopeOfTheirActionAsForce) {
  auto u = noise_links(small_lattice());
  EXPECT_LT(slope_error(regularised(u, Regularisation::Kind::second), u), 1e-7);
  EXPECT_LT(slope_error(of_degree(u, with_scheme(twisted_quarks, EvenOdd::symmetric)), u), 1e-7);
}

TEST(Regularisation, HasTheWeightOfItsKind) {
  GaugeField<double> u(small_lattice());
  const auto slope = [&](const std::vector<TermPtr>& terms) { return slope_on_constant_links(terms, u); };
  const double once = slope({two_flavour_term(u, with_schur_mu(0.5), exact_solves)});
  const double twice = slope({two_flavour_term(u, with_schur_mu(0.5 * std::numbers::sqrt2), exact_solves)});
  ASSERT_GT(std::abs(once / twice - 1), 0.01);
  EXPECT_NEAR(slope(regularised(u, Regularisation::Kind::first)) / once, 1, 1e-4);
  EXPECT_NEAR(slope(regularised(u, Regularisation::Kind::second)) / (2 * once - twice), 1, 1e-4);
  expect_error("needs the asymmetric form", [&] {
    two_flavour_pieces(u, twisted_quarks, {}, {exact_solves}, {{Regularisation::Kind::first, 0.1}});
  });
}

TEST(FixedDegree, IsZolotarevsFunctionAndInvertsItExactly) {
  // The degree that the adaptive approximation chooses gives the same function.
  const detail::Rational chosen = detail::approximate_power({}, -0.5, fixed_range, 1e-4);
  const auto factors = detail::zolotarev_factors(static_cast<int>(chosen.shifts.size()), fixed_range);
  const detail::Rational r = detail::product_of(factors);
  const detail::SumOfSquares inverse = detail::inverse_as_squares(factors);
  for (const double z : {1e-6, 0.02, 0.3, 4.0, 50.0}) {
    EXPECT_NEAR(chosen.constant * r(z) / chosen(z), 1, 1e-13);
    EXPECT_NEAR((std::pow(inverse.a(z), 2) + z * std::pow(inverse.b(z), 2)) * r(z), 1, 1e-12);
  }
}

// With the right weight, the action of a piece is a sum of n exponential variables, for n complex components.
TEST(FixedDegree, DrawsItsPseudofermionsWithTheirWeight) {
  const auto u = noise_links(small_lattice());
  const DiracParameters doublet{.kappa = 0.125, .mu = 0.2, .even_odd = EvenOdd::symmetric, .epsilon = 0.1};
  const std::vector<TermPtr> pieces = of_degree(u, doublet);
  const int draws = world().size() == 1 ? 50 : 2;
  const double components = 12 * static_cast<double>(u.lattice().volume());
  for (const TermPtr& piece : pieces) {
    double mean = piece == pieces.back() ? -CloverDirac(u, doublet).log_det_action(Parity::both) / 2 : 0;
    for (int draw = 0; draw < draws; ++draw) {
      piece->refresh(draw);
      mean += action_of({piece}, u.lattice()) / draws;
    }
    EXPECT_NEAR(mean, components, 4 * std::sqrt(components / draws)) << piece->name();
  }
  expect_error("needs a range", [&] { one_flavour_pieces(u, doublet, {.degree = 4}); });
}

}  // namespace
}  // namespace trefoil::test
