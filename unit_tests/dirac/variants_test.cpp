// Exponential clover, the doublet, anisotropy and boundaries, in the operator, its solvers and its force.
#include "support/boundaries.hpp"
#include "support/forces.hpp"

namespace trefoil::test {
namespace {

struct Case {
  std::string name;
  DiracParameters quarks;
  TimeBoundary boundary{};
};

std::vector<Case> variant_cases() {
  const auto changed = [](DiracParameters quarks, CloverKind clover, double mu, std::optional<double> epsilon = {}) {
    quarks.clover = clover;
    quarks.mu = mu;
    quarks.epsilon = epsilon;
    return quarks;
  };
  using enum CloverKind;
  const DiracParameters base{.kappa = 0.125, .csw = 1.3};
  const TimeBoundary open_sf = boundary_of_kind(BoundaryKind::open_sf);
  return {{"exponential", changed(base, exponential, 0)},
          {"exponential+mu", changed(base, exponential, 0.07)},
          {"doublet", changed(base, standard, 0.15, 0.12)},
          {"anisotropic", {.kappa = 0.125, .csw = 1.3, .space_hop = 0.7, .csw_t = 0.8}},
          {"open", bounded_quarks, boundary_of_kind(BoundaryKind::open)},
          {"sf", changed(bounded_quarks, standard, 0.07), boundary_of_kind(BoundaryKind::sf)},
          {"open_sf+exponential", changed(bounded_quarks, exponential, 0), open_sf},
          {"open_sf+exponential+doublet", changed(bounded_quarks, exponential, 0.1, 0.2), open_sf}};
}

std::vector<Variant> three_forms(const DiracParameters& quarks) {
  return {{"none", quarks},
          {"asymmetric/odd", with_scheme(quarks, EvenOdd::asymmetric, Parity::odd)},
          {"symmetric/even", with_scheme(quarks, EvenOdd::symmetric)}};
}

/// Also those that have no reference values.
std::vector<Case> all_variant_cases() {
  std::vector<Case> cases = variant_cases();
  DiracParameters wilson = bounded_quarks;
  wilson.csw = 0;
  wilson.mu = 0.1;
  cases.push_back({"open, no clover", wilson, boundary_of_kind(BoundaryKind::open)});
  cases.push_back({"doublet, no clover", {.kappa = 0.12, .mu = 0.2, .epsilon = 0.3}});
  cases.push_back({"doublet, mu = epsilon", {.kappa = 0.12, .csw = 1, .mu = 0.2, .epsilon = 0.2}});
  cases.push_back({"only csw_t", {.kappa = 0.12, .mu = 0.1, .clover = CloverKind::exponential, .csw_t = 1.5}});
  return cases;
}

TEST(Variants, MatchTheReference) {
  for (const auto& [name, given, boundary] : variant_cases()) {
    const auto u = noise_links(make_lattice(reference_extents, boundary));
    for (auto [form, quarks] : three_forms(given)) {
      quarks.inverse = quarks.parity == Parity::odd ? CloverInverse::stored : CloverInverse::on_the_fly;
      const CloverDirac m(u, quarks);
      const auto phi = noise_spinor(m);
      expect_reference(std::string(name).append("/apply/").append(form), applied(m, phi));
      MomentumField<double> force(u.lattice());
      const ActionReport report = two_flavour_force(force, m, phi, {.solver = precise});
      expect_reference(std::string(name).append("/two_flavours/").append(form), report.action, force);
    }
  }
}

TEST(Variants, HaveTheSlopeOfTheirActionAsForce) {
  const FermionOptions tight{1e-12, 1e-12};
  for (const auto& [name, given, boundary] : all_variant_cases()) {
    auto u = noise_links(small_lattice(boundary));
    const DiracParameters symmetric = with_scheme(given, EvenOdd::symmetric);
    const DiracParameters asymmetric = with_scheme(given, EvenOdd::asymmetric);
    DiracParameters heavier = asymmetric;
    heavier.kappa = 0.1;
    const bool is_anisotropic = given.space_hop != 1;
    const SmearedLinks stout(u, {0.1, 2, is_anisotropic ? spatial_directions : StoutSmearing().directions});
    EXPECT_LT(slope_error(split_two_flavour_terms(stout, asymmetric, {heavier}, tight), u), 1e-7) << name;
    EXPECT_LT(slope_error({one_flavour_term(u, symmetric, tight), two_flavour_term(u, heavier, tight)}, u), 1e-7)
        << name;
  }
}

TEST(Variants, HaveOneLogDeterminantAndDrawTheirPseudofermions) {
  for (const auto& [name, given, boundary] : all_variant_cases()) {
    const auto u = noise_links(small_lattice(boundary));
    const CloverDirac m(u, with_scheme(given, EvenOdd::symmetric));
    SpinorField<double> eta(u.lattice(), m.spinors());
    draw_gaussian(eta, 7);
    const TermPtr term = one_flavour_term(u, m.parameters());
    term->refresh(7);
    EXPECT_NEAR(action_of({term}, u.lattice()), norm2(eta) + m.log_det_action(Parity::both) / 2, 1e-9 * norm2(eta))
        << name;
  }
}

TEST(Variants, WithoutACloverTermAreTheLimitOfASmallOne) {
  for (auto [name, quarks, boundary] : all_variant_cases()) {
    if (quarks.csw != 0 || quarks.csw_t) continue;
    const auto u = noise_links(small_lattice(boundary));
    const CloverDirac without(u, with_scheme(quarks, EvenOdd::symmetric));
    quarks.csw = 1e-13;
    const CloverDirac with(u, with_scheme(quarks, EvenOdd::symmetric));
    EXPECT_NEAR(without.log_det_action(Parity::odd), with.log_det_action(Parity::odd), 1e-9) << name;
    EXPECT_LT(distance(applied(without, noise_spinor(with)), applied(with, noise_spinor(with))), 1e-12) << name;
  }
}

TEST(Variants, AreSolvedByEveryMethodAndPrecisionInBatches) {
  for (const auto& [name, given, boundary] : all_variant_cases()) {
    const auto u = noise_links(small_lattice(boundary), {LinkFormat::reals12});
    const CloverDirac m(u, with_scheme(given, EvenOdd::symmetric));
    std::vector<SolverOptions> ways{{.inner = InnerPrecision::fixed16},
                                    {.method = Method::bicgstab, .inner = InnerPrecision::single},
                                    {.method = Method::gcr}};
    std::optional<Multigrid> multigrid;
    if (!given.epsilon) {
      multigrid.emplace(m, MultigridOptions{.blocks = {{2, 2, 2, 2}}, .vectors = {4}, .setup_rounds = 1});
      ways.push_back({.multigrid = &*multigrid});
    }
    SpinorField<double> b(u.lattice(), {.batch = 2, .flavours = given.flavours()});
    draw_gaussian(b, 3);
    const CloverDirac full(u, given);
    for (const SolverOptions& options : ways) {
      auto x = b;
      EXPECT_LT(solve_dirac(x, m, b, options).iterations, 200) << name;
      for (int i = 0; i < 2; ++i) EXPECT_LT(distance(applied(full, x.member(i)), b.member(i)), 1e-10) << name;
    }
  }
}

TEST(Variants, AreCoarsenedAsTheyAreApplied) {
  for (const auto& [name, quarks, boundary] : all_variant_cases()) {
    if (quarks.epsilon) continue;
    const Lattice lattice = small_lattice(boundary);
    const CloverDirac<float> m(noise_links(lattice), quarks);
    const CoarseLattice blocks(lattice, {2, 2, 2, 2});
    SpinorField<float> vectors(lattice, {.batch = 3});
    draw_gaussian(vectors, 1);
    const Transfer p(blocks, vectors);
    CoarseOperator<float> coarse(blocks, 3);
    coarsen(coarse, m, p);
    CoarseField<float> x(blocks, {3});
    draw_gaussian(x, 2);
    SpinorField<float> fine(lattice);
    p.to_fine(fine, x);
    auto expected = x;
    auto found = x;
    p.to_coarse(expected, applied(m, fine));
    coarse.apply(found, x);
    axpby(found, -1, expected, 1);
    EXPECT_LT(norm2(found), 1e-11 * norm2(expected)) << name;
  }
}

// Both hold only if the series has converged: exp(K) exp(-K) = 1, and det exp(K) = 1.
TEST(ExponentialClover, IsAccurateForLargeCoefficientsOnRoughLinks) {
  GaugeField<double> u(small_lattice());
  draw_links(u, {.width = 2, .seed = 1});
  const auto psi = noise_spinor(u.lattice());
  for (const double csw : {1e-9, 2.0, 6.0}) {
    const CloverDirac m(u, {.kappa = 0.14, .csw = csw, .clover = CloverKind::exponential});
    auto back = psi;
    m.apply_site_term(back, back);
    CloverDirac(u, {.kappa = 0.14, .csw = -csw, .clover = CloverKind::exponential}).apply_site_term(back, back);
    EXPECT_LT(distance(back, psi), 3e-15) << csw;
    EXPECT_NEAR(m.log_det_action(Parity::both), 0, 1e-14 * static_cast<double>(u.lattice().volume())) << csw;
  }
}

TEST(Variants, RefuseWhatIsNotDefined) {
  const GaugeField<double> u(small_lattice());
  const GaugeField<double> open(small_lattice({BoundaryKind::open}));
  expect_error("cf needs a lattice with a boundary", [&] { CloverDirac(u, bounded_quarks); });
  expect_error("anisotropy is not defined with the boundary open",
               [&] { CloverDirac(open, {.kappa = 0.1, .space_hop = 0.5}); });
  expect_error("up to kappa csw = 2",
               [&] { CloverDirac(u, {.kappa = 0.1, .csw = 30, .clover = CloverKind::exponential}); });
  const CloverDirac doublet(u, {.kappa = 0.1, .epsilon = 0.1});
  expect_error("spinors of 2 flavours", [&] { applied(doublet, noise_spinor(u.lattice())); });
  expect_error("spinors of 1 flavour", [&] { applied(CloverDirac(u, {.kappa = 0.1}), noise_spinor(doublet)); });
  expect_error("not a doublet", [&] { Multigrid{doublet}; });
  const SpinorField<float> vectors(u.lattice(), {.flavours = 2});
  expect_error("not a doublet", [&] { Transfer(CoarseLattice(u.lattice(), {2, 2, 2, 2}), vectors); });
  TensorField<double> w(u.lattice());
  expect_error("take add_log_det_force",
               [&] { add_sigma_trace(w, 1, CloverDirac(u, {.kappa = 0.1, .csw = 1, .csw_t = 2}), Parity::odd); });
}

}  // namespace
}  // namespace trefoil::test
