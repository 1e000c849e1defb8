// Splits by schur_mu, of two flavours and of one, and the solvers of their pieces.
#include "support/forces.hpp"

namespace trefoil::test {
namespace {

using Terms = std::vector<TermPtr>;

const FermionOptions accurate{.force_tolerance = 1e-12, .action_tolerance = 1e-12};
constexpr DiracParameters untwisted{
    .kappa = 0.125, .csw = 1.3, .theta = {0.3, -0.5, 0, 1}, .even_odd = EvenOdd::asymmetric};
const MultigridOptions small_multigrid{.blocks = {{2, 2, 2, 2}}, .vectors = {4}, .setup_rounds = 1};
constexpr SpectralRange wide_range{1e-3, 5};

Terms two_in_pieces(const SmearedLinks& links, const DiracParameters& quarks,
                    const FermionOptions& options = accurate) {
  std::vector heavier(2, quarks);
  heavier[0].schur_mu = 0.5;
  heavier[1].schur_mu = 2;
  return split_two_flavour_terms(links, quarks, heavier, options);
}

Terms one_in_pieces(const SmearedLinks& links, const DiracParameters& quarks, const RationalPiece& each = {accurate}) {
  return one_flavour_pieces(links, quarks, {{0.8, 2.5}, std::vector(3, each), {}, wide_range});
}

DiracParameters twisted_by(DiracParameters quarks, double mu) {
  quarks.mu = mu;
  return quarks;
}

TEST(Splits, HaveTheSlopeOfTheirActionAsForce) {
  auto u = noise_links(small_lattice());
  const SmearedLinks stout(u, {0.12, 1});
  const DiracParameters symmetric = with_scheme(twisted_quarks, EvenOdd::symmetric, Parity::odd);
  for (const auto& [name, terms] : std::vector<std::pair<std::string, Terms>>{
           {"two", two_in_pieces(stout, untwisted)},
           {"two, twisted", two_in_pieces(u, with_scheme(twisted_quarks, EvenOdd::asymmetric, Parity::odd))},
           {"one", one_in_pieces(stout, untwisted)},
           {"one, twisted", one_in_pieces(u, symmetric)},
           {"two pseudofermions", one_flavour_pieces(u, untwisted, {.pieces = {{accurate, 1e-10, 2}}})}}) {
    EXPECT_LT(slope_error(terms, u), 1e-7) << name;
  }
}

// A pseudofermion has the right weight if its action is that of the Gaussian field that it is made from.
TEST(Splits, DrawTheirPseudofermionsAndCountTheDeterminantOnce) {
  const auto u = noise_links(small_lattice());
  SpinorField<double> eta(u.lattice(), {Parity::even});
  draw_gaussian(eta, 7);
  const auto drawn_action = [&](const Terms& terms) {
    for (const TermPtr& term : terms) term->refresh(7);
    return action_of(terms, u.lattice());
  };
  for (const DiracParameters& quarks : {untwisted, twisted_by(untwisted, 0.07)}) {
    const double log_det = CloverDirac(u, quarks).log_det_action(Parity::odd);
    EXPECT_NEAR(drawn_action(two_in_pieces(u, quarks)), 3 * norm2(eta) + log_det, 1e-9 * norm2(eta));
    EXPECT_NEAR(drawn_action(one_in_pieces(u, quarks)), 3 * norm2(eta) + log_det / 2, 1e-9 * norm2(eta));
  }

  // The second pseudofermion has its own Gaussian field, whatever the operator.
  const auto second_gaussian = [&](const DiracParameters& quarks) {
    return drawn_action(one_flavour_pieces(u, quarks, {.pieces = {{.pseudofermions = 2}}})) - norm2(eta) -
           CloverDirac(u, quarks).log_det_action(Parity::odd) / 2;
  };
  const double second = second_gaussian({.kappa = 0.01, .even_odd = EvenOdd::asymmetric});
  EXPECT_NEAR(second_gaussian(untwisted), second, 1e-9 * second);
  EXPECT_NEAR(second, norm2(eta), 6 * std::sqrt(norm2(eta)));
  EXPECT_GT(std::abs(second - norm2(eta)), 1e-3);
}

TEST(Splits, MultiplyToTheWholeDeterminant) {
  GaugeField<double> u(small_lattice());
  const auto slope = [&](const Terms& terms) { return slope_on_constant_links(terms, u); };
  const double whole = slope({two_flavour_term(u, untwisted, accurate)});
  ASSERT_GT(std::abs(whole), 1);
  EXPECT_NEAR(slope(two_in_pieces(u, untwisted)) / whole, 1, 1e-4);
  EXPECT_NEAR(slope(one_in_pieces(u, untwisted)) / whole, 0.5, 1e-4);
}

TEST(OneFlavour, ACheapForceLeavesTheActionExact) {
  const auto u = noise_links(small_lattice());
  const Terms dear = one_in_pieces(u, untwisted);
  const Terms cheap = one_in_pieces(u, untwisted, {accurate, 1e-3});
  for (const Terms& terms : {dear, cheap}) {
    for (const TermPtr& term : terms) term->refresh(3);
  }
  EXPECT_EQ(action_of(cheap, u.lattice()), action_of(dear, u.lattice()));
  const double error = distance(force_of(cheap, u.lattice()), force_of(dear, u.lattice()));
  EXPECT_GT(error, 1e-6);
  EXPECT_LT(error, 1e-2);
  expect_error("would break detailed balance", [&] { one_flavour_pieces(u, untwisted, {.pieces = {{{}, 1e-3}}}); });
}

TEST(Splits, RefuseWhatIsImpossible) {
  const GaugeField<double> u(small_lattice());
  expect_error("positive, and rise", [&] { one_flavour_pieces(u, untwisted, {{0.2, 0.1}}); });
  expect_error("has 2 pieces, but 1", [&] { one_flavour_pieces(u, untwisted, {{0.2}, {RationalPiece{}}}); });
  expect_error("not 1 to 8", [&] { one_flavour_pieces(u, untwisted, {.pieces = {{.pseudofermions = 0}}}); });
  expect_error("has 2 pieces, but there are options for 1",
               [&] { two_flavour_pieces(u, untwisted, {twisted_by(untwisted, 0.1)}, {accurate}); });
  Multigrid multigrid(CloverDirac(u, untwisted), small_multigrid);
  expect_error("only in the asymmetric form",
               [&] { one_flavour_term(u, twisted_by(untwisted, 0.1), {.solver = {.multigrid = &multigrid}}); });
}

/// 2+1 flavours in pieces on one multigrid, with a cheap rational force.
struct SplitAction {
  SplitAction(const GaugeField<double>& u, bool with_multigrid)
      : multigrid(CloverDirac(u, untwisted), small_multigrid) {
    const FermionOptions options{1e-11, 1e-12, {.multigrid = with_multigrid ? &multigrid : nullptr}};
    DiracParameters strange = untwisted;
    strange.kappa = 0.12;
    terms = two_in_pieces(u, untwisted, options);
    for (const TermPtr& term : one_in_pieces(u, strange, {options, 1e-3})) terms.push_back(term);
  }

  Multigrid multigrid;
  Terms terms;
};

TEST(Splits, WithMultigridAreThoseWithCgAndRestartExactly) {
  const auto run = [](GaugeField<double>& u, bool with_multigrid, int first, int last) {
    const SplitAction action(u, with_multigrid);
    Hmc hmc(u, {{Integrator::force_gradient, 1, action.terms}}, {0.1, 1});
    double delta_h = 0;
    for (int number = first; number <= last; ++number) delta_h = hmc.trajectory(number, Metropolis::no).delta_h;
    // The first is the constructor's, which serves the first trajectory. All terms share each later one.
    EXPECT_EQ(action.multigrid.counts().setups, with_multigrid ? 1 + last - first : 1);
    return delta_h;
  };
  auto unbroken = noise_links(small_lattice());
  auto restarted = unbroken;
  const double delta_h = run(unbroken, true, 1, 2);
  run(restarted, true, 1, 1);
  auto by_cg = restarted;
  EXPECT_EQ(run(restarted, true, 2, 2), delta_h);
  EXPECT_TRUE(gather(restarted) == gather(unbroken));
  EXPECT_NEAR(run(by_cg, false, 2, 2), delta_h, 1e-8);
}

// The way back has new terms and a new multigrid. They need the first links only to draw the same pseudofermions, so
// those of the way there cannot hide a force that depends on where a trajectory has been.
TEST(Splits, AreReversibleWithNewTermsForTheWayBack) {
  auto u = noise_links(small_lattice());
  const auto start = u;
  MomentumField<double> p(u.lattice());
  draw_gaussian(p, 5);
  const auto momentum = p;
  for (const double step : {0.1, -0.1}) {
    const auto from = u;
    SplitAction action(u, true);
    copy(u, start);
    for (std::size_t i = 0; i < action.terms.size(); ++i) action.terms[i]->refresh(i);
    copy(u, from);
    action.multigrid.set_up();
    for (int n = 0; n <= 2; ++n) {
      if (n > 0) update_links(u, step, p);
      axpby(p, n == 1 ? -step : -step / 2, force_of(action.terms, u.lattice()), 1);
    }
    EXPECT_EQ(distance(u, start) > 0.1, step > 0);
  }
  EXPECT_LT(distance(u, start), 1e-10);
  EXPECT_LT(distance(p, momentum), 1e-9);
}

TEST(MultigridOnDemand, IsNotAskedForByAHeavyPiece) {
  const auto u = noise_links(small_lattice());
  FermionOptions options = accurate;
  int calls = 0;
  options.multigrid_on_demand = [&]() -> Multigrid* { return ++calls, nullptr; };
  for (const Terms& terms : {two_in_pieces(u, untwisted, options), one_in_pieces(u, untwisted, {options})}) {
    for (const TermPtr& term : terms) term->refresh(1);
    EXPECT_GT(norm2(force_of(terms, u.lattice())), 0);
  }
  EXPECT_EQ(calls, 0);
}

TEST(MultigridOnDemand, TakesTheSmallShiftsOfALightFlavour) {
  const GaugeField<double> u(small_lattice());
  const DiracParameters critical{.kappa = 0.1249, .theta = periodic, .even_odd = EvenOdd::asymmetric};
  Multigrid multigrid(CloverDirac(u, critical), small_multigrid);
  int calls = 0;
  FermionOptions options;
  options.multigrid_on_demand = [&] { return ++calls, &multigrid; };
  const Terms offered = one_flavour_pieces(u, critical, {{1}, {{options}, {options}}});
  const Terms by_cg = one_flavour_pieces(u, critical, {{1}});
  for (const Terms& terms : {offered, by_cg}) {
    for (const TermPtr& term : terms) term->refresh(1);
  }
  EXPECT_LT(distance(force_of(offered, u.lattice()), force_of(by_cg, u.lattice())), 1e-6);
  EXPECT_EQ(calls, 1);
  EXPECT_NE(offered[0]->iterations(), by_cg[0]->iterations());
  EXPECT_EQ(offered[1]->iterations(), by_cg[1]->iterations());
}

// The source of this heatbath has so little of the low modes that CG gains its first digits quickly.
TEST(MultigridOnDemand, IsAskedForByTheHeatbathOfALightRatio) {
  if (world().size() > 1) GTEST_SKIP() << "thousands of iterations are slow on more ranks than cores";
  GaugeField<double> u(make_lattice({4, 4, 4, 4}));
  draw_links(u, {.width = 2, .seed = 1});
  const DiracParameters light_quarks{.kappa = 0.243, .even_odd = EvenOdd::asymmetric};
  DiracParameters heavier = light_quarks;
  heavier.schur_mu = 0.01;
  int calls = 0;
  FermionOptions options;
  options.multigrid_on_demand = [&]() -> Multigrid* { return ++calls, nullptr; };
  ratio_term(u, light_quarks, heavier, options)->refresh(1);
  EXPECT_EQ(calls, 1);
}

// Beyond the critical kappa CG is slow, and multigrid does not converge at all.
TEST(MultigridOnDemand, IsAskedForAfterASlowSolveAndDroppedIfItFails) {
  if (world().size() > 1) GTEST_SKIP() << "thousands of iterations are slow on more ranks than cores";
  GaugeField<double> u(make_lattice({4, 4, 4, 4}));
  draw_links(u, {.width = 2, .seed = 1});
  const DiracParameters beyond{.kappa = 0.3, .even_odd = EvenOdd::asymmetric};
  Multigrid multigrid(CloverDirac(u, beyond), small_multigrid);
  int calls = 0;
  FermionOptions options{1e-3, 1e-3};
  const Terms by_cg{two_flavour_term(u, beyond, options)};
  options.multigrid_on_demand = [&] { return ++calls, &multigrid; };
  const Terms offered{two_flavour_term(u, beyond, options)};
  by_cg[0]->refresh(1);
  offered[0]->refresh(1);
  EXPECT_EQ(distance(force_of(offered, u.lattice()), force_of(by_cg, u.lattice())), 0);
  const std::int64_t before = offered[0]->iterations();
  force_of(offered, u.lattice());
  EXPECT_EQ(offered[0]->iterations() - before, by_cg[0]->iterations());
  EXPECT_EQ(calls, 1);
}

}  // namespace
}  // namespace trefoil::test
