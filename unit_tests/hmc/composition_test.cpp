// What a driver's own terms rely on.
#include "support/support.hpp"

namespace trefoil::test {
namespace {

TEST(SmearedLinks, AreFollowedByAnOperatorThatOutlivesThem) {
  const Lattice lattice = small_lattice();
  auto u = noise_links(lattice);
  const StoutSmearing stout{.rho = 0.1, .steps = 2};
  const CloverDirac m(SmearedLinks(u, stout).smeared(), twisted_quarks);
  const auto psi = noise_spinor(lattice);
  GaugeField<double> smeared(lattice);
  for (const std::uint64_t seed : {1, 2}) {
    draw_links(u, {.width = 0.4, .seed = seed});
    stout_smear(smeared, u, stout);
    EXPECT_LT(distance(applied(m, psi), applied(CloverDirac(smeared, twisted_quarks), psi)), 1e-14);
  }
}

TEST(SmearedLinks, TakeOneStepByDefault) {
  auto u = noise_links(small_lattice());
  const auto smeared = SmearedLinks(u, {.rho = 0.1}).smeared();
  stout_smear(u, u, {.rho = 0.1, .steps = 1});
  EXPECT_EQ(distance(smeared, u), 0);
}

class TwoHalves : public ActionTerm {
 public:
  explicit TwoHalves(TermPtr inner) : inner_(std::move(inner)) {}

  [[nodiscard]] std::string name() const override { return "two_halves"; }
  void add_action(ActionSum& sum) override { inner_->add_action(sum); }
  void add_force(ForceAccumulator& force) override {
    force.add(*inner_, 0.5);
    force.add(*inner_, 0.5);
  }

 private:
  TermPtr inner_;
};

TEST(ForceAccumulator, MultipliesTheCoefficientsOfNestedTerms) {
  const auto u = noise_links(small_lattice());
  const auto force_of = [&](ActionTerm& term) {
    MomentumField<double> p(u.lattice());
    ForceAccumulator force(p);
    force.add(term, -0.3);
    force.finish();
    return p;
  };
  const TermPtr gauge = gauge_term(u, 5.6);
  TwoHalves halves(gauge);
  EXPECT_LT(distance(force_of(halves), force_of(*gauge)), 1e-14);
}

TEST(ForceAccumulator, TakesAnyNumberOfPairsInTheMemoryOfAFew) {
  const auto u = noise_links(small_lattice());
  const Lattice& lattice = u.lattice();
  for (const int steps : {0, 1}) {
    const SmearedLinks links(u, {.rho = 0.1, .steps = steps});
    const CloverDirac m(links.smeared(), {.kappa = 0.12, .csw = 1.3, .even_odd = EvenOdd::asymmetric});
    const auto x = noise_spinor(lattice, m.domain());
    const auto mean_force = [&](int count) {
      MomentumField<double> p(lattice);
      ForceAccumulator force(p);
      for (int i = 0; i < count; ++i) force.add_pseudofermion(links, m, x);
      force.finish();
      axpby(p, 0, p, 1.0 / count);
      return p;
    };
    const auto one = mean_force(1);
    EXPECT_LT(distance(mean_force(17), one), 1e-13);
    const std::size_t bytes = lattice.memory_use().bytes;
    EXPECT_LT(distance(mean_force(41), one), 1e-13);
    EXPECT_EQ(lattice.memory_use().bytes, bytes);
  }
}

}  // namespace
}  // namespace trefoil::test
