#include <algorithm>
#include <numeric>

#include "support/any_size.hpp"
#include "support/forces.hpp"

namespace trefoil::test {
namespace {

using Terms = std::vector<TermPtr>;

const FermionOptions tight{.force_tolerance = 1e-12, .action_tolerance = 1e-12};
constexpr DiracParameters schur_quarks{
    .kappa = 0.125, .csw = 1.3, .mu = 0.07, .theta = {0.3, -0.5, 0, 1}, .even_odd = EvenOdd::asymmetric};

DiracParameters with_mass(DiracParameters quarks, double kappa, double mu) {
  quarks.kappa = kappa;
  quarks.mu = mu;
  return quarks;
}

Terms unlike_terms(const GaugeField<double>& u) {
  FermionOptions bicgstab = tight;
  bicgstab.solver.method = Method::bicgstab;
  return {gauge_term(u, 5.6), two_flavour_term(u, with_mass(schur_quarks, 0.11, 0), bicgstab),
          ratio_term(u, schur_quarks, with_mass(schur_quarks, 0.125, 0.4), tight),
          one_flavour_term(u, with_mass(schur_quarks, 0.06, 0), tight)};
}

TEST(GaugeAction, MatchesTheReference) {
  for (const LinkFormat format : {LinkFormat::reals18, LinkFormat::reals12}) {
    const auto u = noise_links(make_lattice(), {format});
    for (const auto& [name, c1] : {std::pair{"wilson", 0.0}, {"iwasaki", iwasaki_c1}}) {
      const Terms term{gauge_term(u, 2, c1)};
      expect_reference("gauge/" + std::string(name) + "/beta=2", action_of(term, u.lattice()),
                       force_of(term, u.lattice()));
    }
  }
}

TEST(ActionTerms, HaveTheSlopeOfTheirActionAsForce) {
  const Lattice lattice = small_lattice();
  auto u = noise_links(lattice);
  const SmearedLinks stout(u, {0.12, 2});
  const DiracParameters symmetric = with_scheme(schur_quarks, EvenOdd::symmetric, Parity::odd);
  std::vector<std::pair<std::string, Terms>> cases{
      {"wilson", {gauge_term(u, 5.6)}},
      {"symanzik", {gauge_term(u, 3.9, symanzik_c1)}},
      {"no clover term", {two_flavour_term(u, {.kappa = 0.12, .mu = 0.3, .even_odd = EvenOdd::symmetric}, tight)}},
      {"stout", {two_flavour_term(stout, schur_quarks, tight)}},
      {"stout split", split_two_flavour_terms(stout, symmetric, {with_mass(symmetric, 0.1, 0.2)}, tight)},
      {"one flavour", {one_flavour_term(u, schur_quarks, tight)}},
      {"stout one flavour", {one_flavour_term(stout, symmetric, tight)}},
      {"several groups",
       {two_flavour_term(u, schur_quarks, tight), two_flavour_term(u, with_mass(symmetric, 0.11, 0), tight),
        two_flavour_term(u, {.kappa = 0.1, .csw = 1}, tight), two_flavour_term(stout, symmetric, tight)}}};
  for (const auto& [name, quarks] : in_all_schemes(twisted_quarks)) {
    cases.emplace_back(
        name, split_two_flavour_terms(u, quarks, {with_mass(quarks, 0.125, 0.3), with_mass(quarks, 0.1, 0.3)}, tight));
  }
  for (const auto& [name, terms] : cases) EXPECT_LT(slope_error(terms, u), 1e-7) << name;
}

TEST(ActionTerms, DrawTheirPseudofermionsAndCountTheDeterminantOnce) { expect_one_determinant(small_lattice()); }

TEST(ActionTerms, LeaveNothingBehindForOneAnother) { expect_independent_terms(small_lattice()); }

TEST(ActionSum, KeepsTheDigitsOfADifference) {
  const Lattice lattice = small_lattice();
  SpinorField<double> large(lattice, {Parity::even});
  scatter(large, Global(12 * lattice.volume(), 1e12));
  const auto small = noise_spinor(lattice, Parity::odd);
  ActionSum before(lattice);
  ActionSum after(lattice);
  before.add(1, large, large);
  after.add(1, large, large);
  after.add(0.5, small, small);
  EXPECT_NEAR(after.minus(before), 0.5 * norm2(small), 1e-11);
}

TEST(OneFlavour, KnowsItsSpectrumAndRefusesANarrowRange) {
  // Free quarks: M^dagger M = (1 - 2 kappa sum cos p)^2 + 4 kappa^2 sum sin^2 p, with its ends at p = 0 and pi.
  const GaugeField<double> u(small_lattice());
  const DiracParameters quarks{.kappa = 0.11, .theta = {}};
  const SpectralRange found = estimate_spectrum(CloverDirac(u, quarks));
  EXPECT_NEAR(found.least, 0.12 * 0.12, 1e-6);
  EXPECT_NEAR(found.largest, 1.88 * 1.88, 1e-4);
  expect_error("from 0.0144 to 3.53, has left the range", [&] {
    one_flavour_term(u, quarks, {}, {{0.02, 4}})->refresh(1);
  });
  expect_error("has left the range", [&] { one_flavour_term(u, quarks, {}, {{0.01, 3}})->refresh(1); });
  expect_error("multi-shift CG", [&] { one_flavour_term(u, quarks, {.solver = {.method = Method::gcr}}); });
}

}  // namespace

// A pseudofermion has the right weight if its action is that of the Gaussian field that it is made from.
void expect_one_determinant(const Lattice& lattice) {
  const auto u = noise_links(lattice);
  for (const auto& [name, quarks] : in_all_schemes(twisted_quarks)) {
    const CloverDirac m(u, quarks);
    SpinorField<double> eta(lattice, {m.domain()});
    draw_gaussian(eta, 7);
    const Parity eliminated = quarks.parity == Parity::even ? Parity::odd : Parity::even;
    const double log_det = quarks.even_odd == EvenOdd::none
                               ? 0
                               : m.log_det_action(quarks.even_odd == EvenOdd::symmetric ? Parity::both : eliminated);
    const auto beyond_gaussians = [&](const Terms& terms) {
      for (const TermPtr& term : terms) term->refresh(7);
      return action_of(terms, lattice) - static_cast<double>(terms.size()) * norm2(eta);
    };
    const double bound = 1e-9 * norm2(eta);
    const std::vector twists{with_mass(quarks, 0.125, 0.1), with_mass(quarks, 0.125, 0.4)};
    EXPECT_NEAR(beyond_gaussians({two_flavour_term(u, quarks)}), log_det, bound) << name;
    EXPECT_NEAR(beyond_gaussians(split_two_flavour_terms(u, quarks, twists)), log_det, bound) << name;
    EXPECT_NEAR(beyond_gaussians(split_two_flavour_terms(u, quarks, {with_mass(quarks, 0.1, 0.07)})), log_det, bound)
        << name;
    EXPECT_NEAR(beyond_gaussians({ratio_term(u, quarks, twists[1])}), 0, bound) << name;
    EXPECT_NEAR(beyond_gaussians({one_flavour_term(u, quarks)}), log_det / 2, bound) << name;
  }
}

void expect_independent_terms(const Lattice& lattice) {
  const auto u = noise_links(lattice);
  const Terms terms = unlike_terms(u);
  std::vector<double> actions;
  std::vector<Global> forces;
  Global sum(36 * lattice.volume());
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Lattice own = make_lattice(lattice.extents());
    const Terms alone{unlike_terms(noise_links(own))[i]};
    alone[0]->refresh(3);
    terms[i]->refresh(3);
    actions.push_back(action_of(alone, own));
    forces.push_back(gather(force_of(alone, own)));
    for (std::size_t k = 0; k < sum.size(); ++k) sum[k] += forces.back()[k];
  }
  action_of(terms, lattice);  // as above, since a force starts from the solution of an action
  EXPECT_LT(distance(gather(force_of(terms, lattice)), sum), 1e-13);
  const CloverDirac valence(u, {.kappa = 0.05, .csw = 0.5, .mu = -0.2, .even_odd = EvenOdd::symmetric});
  auto x = noise_spinor(lattice);
  std::array order{0, 1, 2, 3};
  do {
    for (const int i : order) {
      solve_dirac(x, valence, x, {.tolerance = 1e-3});
      EXPECT_NEAR(action_of({terms[i]}, lattice), actions[i], 1e-10 * std::abs(actions[i]));
      EXPECT_LT(distance(gather(force_of({terms[i]}, lattice)), forces[i]), 1e-10);
    }
    // Many ranks on few cores are slow, and take the first orders.
  } while (std::next_permutation(order.begin(), order.end()) && (world().size() == 1 || order[1] == 1));
}

}  // namespace trefoil::test
