// tune_levels. The command's tests have the choices of splits and solvers.
#include <algorithm>
#include <numbers>

#include "hmc/probe.hpp"
#include "lattice/rank_grid.hpp"
#include "support/support.hpp"

namespace trefoil::test {
namespace {

/// A term that the tuner does not know: a gauge action, which claims a cost of its own.
class OwnTerm : public ActionTerm {
 public:
  OwnTerm(const GaugeField<double>& u, double beta, double cost) : inner_(gauge_term(u, beta)), cost_(cost) {}

  [[nodiscard]] std::string name() const override { return "own"; }
  void add_action(ActionSum& sum) override { inner_->add_action(sum); }
  void add_force(ForceAccumulator& force) override {
    force.add(*inner_, 1);
    work_ += cost_;
  }
  [[nodiscard]] double work() const override { return work_; }

 private:
  TermPtr inner_;
  double cost_;
  double work_ = 0;
};

GaugeField<double> heated(double beta) {
  GaugeField<double> u(small_lattice());
  for (int sweep = 0; sweep < 10; ++sweep) heatbath_sweep(u, sweep, {.beta = beta, .seed = 1, .over_relaxations = 0});
  return u;
}

std::ptrdiff_t level_of(const TunedLevels& tuned, const TermPtr& term) {
  const auto has_it = [&](const IntegratorLevel& level) { return std::ranges::count(level.terms, term) == 1; };
  return std::ranges::find_if(tuned.levels, has_it) - tuned.levels.begin();
}

TEST(Tuning, KeepsItsLinksAndForcesOffTheDevice) {
  auto u = heated(6);
  const Lattice& lattice = u.lattice();
  const std::vector<TermPtr> one{gauge_term(u, 6)};
  std::vector<TermPtr> six;
  while (six.size() < 6) six.push_back(gauge_term(u, 1));
  const auto held = [&] {
    lattice.release_scratch();
    return lattice.memory_use().bytes;
  };
  Hmc(u, {{.terms = one}}).trajectory(1);  // makes the tables that the lattice keeps
  const auto before = held();
  detail::Probe probe(u, one, Costs::counted);
  EXPECT_EQ(held(), before);

  const auto peak_for = [&](const std::vector<TermPtr>& terms) {
    lattice.release_scratch();
    lattice.reset_peak_memory();
    probe.profiles(terms);
    return lattice.memory_use().peak_bytes;
  };
  const auto alone = peak_for(one);
  EXPECT_EQ(peak_for(six), alone);
}

TEST(Tuning, MeasuresATermAlikeAfterOthers) {
  auto u = heated(6);
  const TermPtr term = gauge_term(u, 6);
  detail::Probe probe(u, {term}, Costs::counted);
  const detail::TermProfile first = probe.profiles({term}).front();
  const std::vector<detail::TermProfile> later = probe.profiles({gauge_term(u, 3), term});
  EXPECT_NEAR(later[0].slope2 / first.slope2, 0.25, 1e-4);
  EXPECT_EQ(later[1].slope2, first.slope2);
  EXPECT_EQ(later[1].third2, first.third2);
}

TEST(Tuning, PlacesAUsersTermAndForecastsTheAcceptance) {
  if (world().size() > 2) GTEST_SKIP() << "many short trajectories are slow on more ranks than cores";
  auto u = heated(6);
  const Global before = gather(u);
  const std::vector<TermPtr> terms{gauge_term(u, 5.5), std::make_shared<OwnTerm>(u, 0.5, 1000)};
  const TunedLevels tuned = tune_levels(u, terms, 2, {.costs = Costs::counted});
  EXPECT_TRUE(gather(u) == before);
  EXPECT_TRUE(tuned.forecast.in_equilibrium);
  EXPECT_GE(tuned.forecast.acceptance, 0.8);
  EXPECT_GE(tuned.forecast.trajectories, 20);
  EXPECT_LT(level_of(tuned, terms[1]), level_of(tuned, terms[0]));

  Hmc hmc(u, tuned.levels, {2, 1});
  constexpr int count = 200;
  double acceptance = 0;
  for (int n = 1; n <= count; ++n) acceptance += std::min(1.0, std::exp(-hmc.trajectory(n).delta_h)) / count;
  EXPECT_NEAR(acceptance, tuned.forecast.acceptance, 0.1);
}

// At a weak coupling, the gluons swing with omega^2 = beta / 6 sum 4 sin^2(k / 2).
TEST(Tuning, FindsTheFrequencyOfTheStiffestModes) {
  constexpr double beta = 600;
  auto u = heated(beta);
  double fourth_powers = 0;
  double eighth_powers = 0;
  for (std::int64_t site = 0; site < u.lattice().volume(); ++site) {
    const Coordinates n = detail::coordinates_of(site, u.lattice().extents());
    double omega2 = 0;
    for (int mu = 0; mu < 4; ++mu)
      omega2 += beta / 6 * std::pow(2 * std::sin(std::numbers::pi * n[mu] / u.lattice().extents()[mu]), 2);
    fourth_powers += std::pow(omega2, 2);
    eighth_powers += std::pow(omega2, 4);
  }
  const std::vector<TermPtr> terms{gauge_term(u, beta)};
  const double found = detail::Probe(u, terms, Costs::counted).profiles(terms)[0].own_frequency;
  EXPECT_NEAR(found / std::pow(eighth_powers / fourth_powers, 0.25), 1, 0.03);
}

TEST(Tuning, IsSafeFarFromEquilibrium) {
  GaugeField<double> u(small_lattice());
  const TunedLevels tuned = tune_levels(u, {gauge_term(u, 5.7)}, 1, {.trajectories = 3, .costs = Costs::counted});
  EXPECT_FALSE(tuned.forecast.in_equilibrium);
  EXPECT_LT(std::abs(Hmc(u, tuned.levels, {1, 1}).trajectory(1).delta_h), 0.3);
}

TEST(Tuning, RefusesImpossibleRequests) {
  GaugeField<double> u(small_lattice());
  const TermPtr gauge = gauge_term(u, 6);
  expect_error("there are no terms", [&] { tune_levels(u, {}, 1); });
  expect_error("is given twice", [&] { tune_levels(u, {gauge, gauge}, 1); });
  expect_error("length 0 is not positive", [&] { tune_levels(u, {gauge}, 0); });
  expect_error("acceptance 80 is not between", [&] { tune_levels(u, {gauge}, 1, {.acceptance = 80}); });
}

}  // namespace
}  // namespace trefoil::test
