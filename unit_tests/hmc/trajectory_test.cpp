#include "hmc/retraced_trajectory.hpp"
#include "support/any_size.hpp"
#include "support/faults.hpp"

namespace trefoil::test {
namespace {

constexpr DiracParameters chain_quarks{.kappa = 0.11, .csw = 1.3, .mu = 0.07, .even_odd = EvenOdd::asymmetric};
constexpr std::array integrators{Integrator::leapfrog, Integrator::omelyan, Integrator::omelyan4,
                                 Integrator::force_gradient};

Hmc two_levels(GaugeField<double>& u, Integrator integrator, const FermionOptions& options = {},
               std::uint64_t seed = 1) {
  return {u,
          {{integrator, 1, {two_flavour_term(u, chain_quarks, options)}}, {integrator, 2, {gauge_term(u, 5.6)}}},
          {0.2, seed}};
}

/// Has no force, and an action that is 0 at the start of a trajectory and `jump` at its end.
class Step : public ActionTerm {
 public:
  explicit Step(double jump) : jump_(jump) {}
  [[nodiscard]] std::string name() const override { return "step"; }
  void refresh(std::uint64_t) override { calls_ = 0; }
  void add_action(ActionSum& sum) override { sum.add(jump_ * calls_++); }
  void add_force(ForceAccumulator&) override {}

 private:
  double jump_;
  int calls_ = 0;
};

/// Spoils the momentum on the last rank, in its second force.
class Poison : public Step {
 public:
  explicit Poison(double value) : Step(0), value_(value) {}
  void add_force(ForceAccumulator& force) override {
    if (++forces_ == 2) spoil_on_last_rank(force.momentum(), value_);
  }

 private:
  double value_;
  int forces_ = 0;
};

TEST(Integrators, HaveTheirOrder) { expect_integrator_orders(small_lattice()); }

TEST(Integrators, AreReversible) { expect_reversible_integrators(small_lattice()); }

TEST(Trajectory, WithoutAHistoryIsReversibleFarBeyondTheToleranceOfCg) {
  auto u = noise_links(small_lattice());
  const FermionOptions loose{.force_tolerance = 1e-3, .solver = {.inner = InnerPrecision::full}};
  const Irreversibility left = two_levels(u, Integrator::omelyan, loose).check_reversibility(1);
  EXPECT_LT(left.links, 1e-11);
  EXPECT_LT(std::abs(left.delta_h), 1e-7);
}

TEST(Trajectory, IsTheSameWhenItIsRetraced) {
  const FermionOptions loose{.force_tolerance = 1e-4, .history = 2};  // the history spoils the way back
  for (const double jump : {-100.0, 100.0}) {
    auto u = noise_links(small_lattice());
    auto v = u;
    const auto levels = [&](GaugeField<double>& links) {
      return std::vector<IntegratorLevel>{
          {Integrator::omelyan, 2, {two_flavour_term(links, chain_quarks, loose), std::make_shared<Step>(jump)}}};
    };
    Hmc plain(u, levels(u), {0.2, 1});
    const Irreversibility left = plain.check_reversibility(1);
    const TrajectoryReport report = plain.trajectory(1);
    const detail::RetracedTrajectory both = detail::retraced_trajectory(v, levels(v), {0.2, 1}, 1);
    EXPECT_EQ(both.report.accepted, jump < 0);
    EXPECT_EQ(both.report.delta_h, report.delta_h);
    EXPECT_TRUE(gather(v) == gather(u));
    EXPECT_GT(both.left.links, left.links / 2);
    EXPECT_LT(both.left.links, left.links * 2);
  }
}

TEST(Trajectory, DependsOnTheLinksTheSeedAndItsNumberAlone) {
  const Lattice lattice = small_lattice();
  const FermionOptions options{.force_tolerance = 1e-12, .action_tolerance = 1e-12, .history = 2};
  auto u = noise_links(lattice);
  Hmc hmc = two_levels(u, Integrator::omelyan, options);
  hmc.trajectory(1, Metropolis::no);
  const Global middle = gather(u);
  const double delta_h = hmc.trajectory(2, Metropolis::no).delta_h;

  GaugeField<double> again(lattice);
  scatter(again, middle);
  EXPECT_EQ(two_levels(again, Integrator::omelyan, options).trajectory(2, Metropolis::no).delta_h, delta_h);
  EXPECT_TRUE(gather(again) == gather(u));
  scatter(again, middle);
  two_levels(again, Integrator::omelyan, options, 2).trajectory(2, Metropolis::no);
  EXPECT_GT(distance(again, u), 0.1);

  GaugeField<double> alone(Lattice(Communicator(MPI_COMM_SELF), {lattice.extents()}));
  alone.upload(middle);
  EXPECT_NEAR(two_levels(alone, Integrator::omelyan, options).trajectory(2, Metropolis::no).delta_h, delta_h, 1e-8);
  EXPECT_LT(distance(alone.download(), gather(u)), 1e-10);
}

TEST(Trajectory, ReportsItsTermsAndAllocatesOnlyAtFirst) {
  const Lattice lattice = small_lattice();
  auto u = noise_links(lattice);
  const TermPtr gauge = gauge_term(u, 5.6);
  Hmc hmc(u,
          {{Integrator::force_gradient,
            1,
            {two_flavour_term(SmearedLinks(u, {0.1, 1}), chain_quarks), two_flavour_term(u, chain_quarks), gauge}}},
          {0.1, 1});
  MomentumField<double> p(lattice);
  ForceAccumulator force(p);
  force.add(*gauge, 1);
  force.finish();
  const TrajectoryReport report = hmc.trajectory(1);
  EXPECT_EQ(hmc.term_names(), (std::vector<std::string>{"two_flavours", "two_flavours_2", "gauge"}));
  EXPECT_NEAR(report.terms[2].force_norm, std::sqrt(norm2(p) / (4 * static_cast<double>(lattice.volume()))), 1e-12);
  EXPECT_GT(report.terms[1].iterations, 0);
  const auto allocations = lattice.memory_use().allocations;
  hmc.trajectory(2);
  EXPECT_EQ(lattice.memory_use().allocations, allocations);
  EXPECT_LT(link_deviation(u).unitarity, 1e-14);
}

TEST(Metropolis, AcceptsWithItsProbabilityAndRestoresTheLinksOtherwise) {
  auto u = noise_links(small_lattice());
  Hmc hmc(u, {{Integrator::leapfrog, 1, {std::make_shared<Step>(1.2)}}}, {.seed = 1});
  const int count = world().size() == 1 ? 1000 : 20;
  double accepted = 0;
  for (int number = 1; number <= count; ++number) {
    const Global before = gather(u);
    const bool moved = hmc.trajectory(number).accepted;
    ASSERT_EQ(gather(u) != before, moved);
    accepted += moved ? 1 : 0;
  }
  const double chance = std::exp(-1.2);
  EXPECT_NEAR(accepted / count, chance, 3 * std::sqrt(chance * (1 - chance) / count));
  EXPECT_TRUE(Hmc(u, {{.terms = {std::make_shared<Step>(1e3)}}}).trajectory(1, Metropolis::no).accepted);
}

TEST(Trajectory, AcceptsNothingAfterAnError) {
  auto u = noise_links(small_lattice());
  Hmc limited = two_levels(u, Integrator::omelyan, {.solver = {.max_iterations = 3}});
  const Global before = gather(u);
  EXPECT_EQ(limited.failed_links(), nullptr);
  expect_error("trajectory 7, term two_flavours: CG did not converge", [&] { limited.trajectory(7, Metropolis::no); });
  expect_error("trajectory 7, term two_flavours: CG did not converge", [&] { limited.trajectory(7); });
  ASSERT_NE(limited.failed_links(), nullptr);
  EXPECT_TRUE(gather(*limited.failed_links()) == before);
  EXPECT_EQ(plaquette(*limited.failed_links()), plaquette(u));

  Hmc poisoned(u, {{Integrator::omelyan, 2, {std::make_shared<Poison>(1e300), two_flavour_term(u, chain_quarks)}}},
               {0.1, 1});
  expect_error("trajectory 8", [&] { poisoned.trajectory(8, Metropolis::no); });
  EXPECT_TRUE(gather(u) == before);
  Hmc undefined(u, {{.terms = {std::make_shared<Step>(NAN)}}});
  expect_error("trajectory 9, term step: the action", [&] { undefined.trajectory(9, Metropolis::no); });
  EXPECT_TRUE(gather(u) == before);
  EXPECT_LT(std::abs(poisoned.trajectory(8).delta_h), 1);
}

TEST(Trajectory, AnExceptionOfTheUsersOwnRestoresTheLinksToo) {
  struct Interrupted {};
  struct Interrupting : Step {
    Interrupting() : Step(0) {}
    void add_force(ForceAccumulator&) override {
      if (++forces % 3 == 0) throw Interrupted();
    }
    int forces = 0;
  };
  auto u = noise_links(small_lattice());
  const std::vector<TermPtr> terms{gauge_term(u, 5), std::make_shared<Interrupting>()};
  Hmc hmc(u, {{Integrator::omelyan, 2, terms}});
  const Global before = gather(u);
  EXPECT_THROW(hmc.trajectory(1), Interrupted);
  EXPECT_TRUE(gather(u) == before);
  EXPECT_THROW(tune_levels(u, terms, 1), Interrupted);
  EXPECT_TRUE(gather(u) == before);
}

TEST(Trajectory, RefusesTermsThatWouldSampleAnotherAction) {
  auto u = noise_links(small_lattice());
  const auto other = u;
  expect_error("built on other links", [&] { Hmc(u, {{.terms = {gauge_term(other, 5)}}}); });
  expect_error("built on other links", [&] { Hmc(u, {{.terms = {two_flavour_term(other, chain_quarks)}}}); });

  const TermPtr undrawn = two_flavour_term(u, chain_quarks);
  ActionSum sum(u.lattice());
  MomentumField<double> p(u.lattice());
  expect_error("has not been drawn", [&] { undrawn->add_action(sum); });
  expect_error("has not been drawn", [&] { ForceAccumulator(p).add(*undrawn, 1); });

  if (world().size() == 1) return;
  Hmc unsummed(u, {{.terms = {std::make_shared<Step>(world().rank())}}});
  expect_error("different numbers", [&] { unsummed.trajectory(1); });
}

TEST(Trajectory, ItsProgressCanStopItButNotStartAnother) {
  auto u = noise_links(small_lattice());
  const Global before = gather(u);
  std::optional<Hmc> hmc;
  int updates = 0;
  const auto progress = [&] {
    if (++updates == 3) hmc->trajectory(2);
  };
  hmc.emplace(u, std::vector<IntegratorLevel>{{Integrator::omelyan, 2, {gauge_term(u, 5)}}},
              HmcOptions{1, 1, progress});
  expect_error("within another", [&] { hmc->trajectory(1); });
  EXPECT_TRUE(gather(u) == before);
  hmc->trajectory(1);
  EXPECT_EQ(updates, 3 + 4);
}

TEST(Trajectory, ANanOnOneRankStopsAllAndItsLinksCanBeSaved) {
  auto u = noise_links(small_lattice());
  const Global before = gather(u);
  for (const Metropolis metropolis : {Metropolis::yes, Metropolis::no}) {
    Hmc hmc(u, {{Integrator::omelyan, 1, {std::make_shared<Poison>(NAN), two_flavour_term(u, chain_quarks)}}},
            {0.1, 1});
    expect_error("trajectory 3, term two_flavours: ", [&] { hmc.trajectory(3, metropolis); });
    EXPECT_TRUE(gather(u) == before);
    ASSERT_NE(hmc.failed_links(), nullptr);
    const TemporaryFile file;
    write_gauge(file.path, *hmc.failed_links());
    expect_error("not a finite number", [&] { read_gauge(u, file.path); });
  }
}

// Its force may rest on what its action has computed.
TEST(Trajectory, AsksAUsersTermForItsActionBeforeItsFirstForce) {
  struct Recorder : ActionTerm {
    [[nodiscard]] std::string name() const override { return "recorder"; }
    void refresh(std::uint64_t) override { calls += "refresh "; }
    void add_action(ActionSum&) override { calls += "action "; }
    void add_force(ForceAccumulator&) override { calls += "force "; }
    std::string calls;
  };
  auto u = noise_links(small_lattice());
  const auto recorder = std::make_shared<Recorder>();
  Hmc(u, {{Integrator::leapfrog, 1, {gauge_term(u, 5.6), recorder}}}, {0.1, 1}).trajectory(1);
  EXPECT_EQ(recorder->calls, "refresh action force force action ");
}

TEST(Trajectory, RefusesImpossibleLevels) {
  auto u = noise_links(small_lattice());
  const TermPtr gauge = gauge_term(u, 6);
  expect_error("at least one level", [&] { Hmc(u, {}); });
  expect_error("has 0 steps", [&] { Hmc(u, {{.steps = 0, .terms = {gauge}}}); });
  expect_error("gauge is given twice", [&] { Hmc(u, {{.terms = {gauge}}, {.terms = {gauge}}}); });
  expect_error("length 0 is not positive", [&] { Hmc(u, {{.terms = {gauge}}}, {0}); });
}

TEST(Trajectory, WithMultigridIsThatWithCgAndRestartsExactly) {
  const auto run = [](GaugeField<double>& u, bool use_multigrid, int first, int last) {
    DiracParameters heavier = chain_quarks;
    heavier.mu = 0.3;
    Multigrid multigrid(CloverDirac(u, chain_quarks), {.blocks = {{2, 2, 2, 2}}, .vectors = {4}, .setup_rounds = 1});
    const FermionOptions options{1e-12, 1e-12, {.multigrid = use_multigrid ? &multigrid : nullptr}};
    Hmc hmc(u, {{Integrator::leapfrog, 2, split_two_flavour_terms(u, chain_quarks, {heavier}, options)}}, {0.2, 1});
    double delta_h = 0;
    for (int number = first; number <= last; ++number) delta_h = hmc.trajectory(number, Metropolis::no).delta_h;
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

}  // namespace

void expect_integrator_orders(const Lattice& lattice) {
  const auto start = noise_links(lattice);
  for (const Integrator integrator : integrators) {
    const double factor = integrator == Integrator::leapfrog || integrator == Integrator::omelyan ? 4 : 16;
    for (const bool dynamical : {false, true}) {
      const auto delta_h = [&](int steps) {
        auto u = start;
        std::vector terms{gauge_term(u, 3, symanzik_c1)};
        if (dynamical) terms.push_back(two_flavour_term(u, chain_quarks, {1e-11, 1e-12}));
        Hmc hmc(u, {{integrator, steps, terms}, {integrator, 1, {gauge_term(u, 0.01)}}}, {0.4, 1});
        return hmc.trajectory(1).delta_h;
      };
      EXPECT_NEAR(delta_h(6) / delta_h(12), factor, 0.1 * factor)
          << "integrator " << static_cast<int>(integrator) << ", dynamical " << dynamical;
    }
  }
}

void expect_reversible_integrators(const Lattice& lattice) {
  auto u = noise_links(lattice);
  for (const Integrator integrator : integrators) {
    Hmc hmc =
        two_levels(u, integrator, {.force_tolerance = 1e-11, .history = integrator == Integrator::omelyan ? 3 : 0});
    const Global before = gather(u);
    const Irreversibility left = hmc.check_reversibility(1);
    EXPECT_GT(left.links, 0);
    EXPECT_LT(left.links, 1e-9);
    EXPECT_LT(std::abs(left.delta_h), 1e-8);
    EXPECT_TRUE(gather(u) == before);
  }
}

}  // namespace trefoil::test
