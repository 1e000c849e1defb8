// The twist of the Schur operator alone.
#include "dirac/dirac_family.hpp"
#include "support/support.hpp"

namespace trefoil::test {
namespace {

constexpr DiracParameters shifted_quarks{
    .kappa = 0.125, .csw = 1.3, .even_odd = EvenOdd::asymmetric, .parity = Parity::odd, .schur_mu = 0.2};

std::vector<Variant> schur_mu_variants() {
  DiracParameters twisted = with_scheme(twisted_quarks, EvenOdd::asymmetric);
  twisted.schur_mu = 0.2;
  return {{"schur_mu/%/asymmetric/odd", shifted_quarks}, {"twisted+theta+schur_mu/%/asymmetric/even", twisted}};
}

std::string entry_for(std::string pattern, const std::string& work) {
  return pattern.replace(pattern.find('%'), 1, work);
}

TEST(SchurMu, MatchesTheReference) {
  const auto u = noise_links(make_lattice());
  for (auto [name, quarks] : schur_mu_variants()) {
    for (const CloverInverse inverse : {CloverInverse::on_the_fly, CloverInverse::stored}) {
      quarks.inverse = inverse;
      const CloverDirac m(u, quarks);
      const auto phi = noise_spinor(u.lattice(), m.domain());
      expect_reference(entry_for(name, "apply"), applied(m, phi));
      MomentumField<double> force(u.lattice());
      const ActionReport report = two_flavour_force(force, m, phi, {.solver = precise});
      expect_reference(entry_for(name, "two_flavours"), report.action, force);
    }
  }
}

TEST(SchurMu, ABatchOfSeveralMassesSendsItsFacesTogether) {
  const Lattice lattice = make_lattice();
  const auto u = noise_links(lattice, {.radius = {{1, 1, 1, 1}}});
  std::vector<CloverDirac<double>> operators;
  std::vector<std::shared_ptr<detail::Dirac>> members;
  for (int i = 0; i < 3; ++i) {
    DiracParameters quarks = shifted_quarks;
    quarks.kappa -= 0.01 * i;
    quarks.schur_mu *= i;
    members.push_back(std::static_pointer_cast<detail::Dirac>(operators.emplace_back(u, quarks).builtin()));
    if (i != 1) continue;
    quarks.schur_mu = 0.3;  // this one has T in common with the last on the eliminated sites
    operators.emplace_back(u, quarks);
    members.push_back(std::make_shared<detail::Dirac>(members.back(), quarks.schur_mu));
  }
  detail::DiracFamily family(members);
  SpinorField<double> in(lattice, {.parity = Parity::odd, .batch = 4});
  draw_gaussian(in, 1);
  auto out = in;
  const auto messages_of = [&](const auto& work) {
    work();  // the links' halo goes first
    const std::int64_t before = lattice.communicator().traffic().messages;
    work();
    return lattice.communicator().traffic().messages - before;
  };
  for (const Adjoint adjoint : {Adjoint::no, Adjoint::yes}) {
    const std::int64_t together = messages_of([&] { family.apply(out, in, adjoint); });
    for (int i = 0; i < in.batch(); ++i) {
      auto alone = noise_spinor(lattice, Parity::odd);
      EXPECT_EQ(messages_of([&] { operators[i].apply(alone, in.member(i), adjoint); }), together);
      EXPECT_LT(distance(out.member(i), alone), 1e-14);
    }
  }
}

TEST(SchurMu, ShiftsTheNormalOperator) {
  const auto u = noise_links(small_lattice());
  DiracParameters plain = shifted_quarks;
  plain.schur_mu = 0;
  const auto normal = [&](const DiracParameters& quarks, const SpinorField<double>& psi) {
    const CloverDirac m(u, quarks);
    return applied(m, applied(m, psi), Adjoint::yes);
  };
  const auto psi = noise_spinor(u.lattice(), Parity::odd);
  auto expected = normal(plain, psi);
  axpby(expected, std::pow(2 * 0.125 * 0.2, 2), psi, 1);
  EXPECT_LT(distance(normal(shifted_quarks, psi), expected), 1e-14);
}

TEST(SchurMu, IsSolvedByEveryMethod) {
  const auto u = noise_links(small_lattice());
  for (const auto& [name, quarks] : schur_mu_variants()) {
    const CloverDirac m(u, quarks);
    Multigrid multigrid(m, {.blocks = {{2, 2, 2, 2}}, .vectors = {4}, .setup_rounds = 1});
    const auto b = noise_spinor(u.lattice(), m.domain());
    SpinorField<double> x(u.lattice(), {m.domain()});
    for (const SolverOptions& options : std::vector<SolverOptions>{
             {}, {.method = Method::bicgstab}, {.method = Method::gcr}, {.multigrid = &multigrid}}) {
      solve(x, m, b, options);
      EXPECT_LT(distance(applied(m, x), b), options.tolerance) << name;
      solve_adjoint(x, m, b, options);
      EXPECT_LT(distance(applied(m, x, Adjoint::yes), b), options.tolerance) << name;
    }
  }
}

TEST(SchurMu, NeedsTheAsymmetricForm) {
  const GaugeField<double> u(small_lattice());
  for (const EvenOdd form : {EvenOdd::none, EvenOdd::symmetric}) {
    expect_error("needs the asymmetric", [&] { CloverDirac(u, with_scheme(shifted_quarks, form)); });
  }
}

}  // namespace
}  // namespace trefoil::test
