// Multigrid on thermalised links, where it matters. These tests are slower, and run on rank grids of their own.
#include "multigrid/support.hpp"

namespace trefoil::test {
namespace {

constexpr DiracParameters light{.kappa = 0.134, .csw = 1.769, .even_odd = EvenOdd::symmetric};
constexpr Coordinates extents{8, 8, 8, 16};

GaugeField<double> thermalised(const Lattice& lattice) {
  GaugeField<double> u(lattice);
  for (int sweep = 0; sweep < 20; ++sweep) heatbath_sweep(u, sweep, {.beta = 6.0, .over_relaxations = 1});
  return u;
}

GaugeField<double> quenched(const Lattice& lattice = make_lattice(extents)) {
  static const Global links = gather(thermalised(lattice));
  GaugeField<double> u(lattice);
  scatter(u, links);
  return u;
}

template <class Real>
void expect_galerkin(const GaugeField<double>& u, double mu) {
  const Lattice& lattice = u.lattice();
  const CoarseLattice first(lattice, {2, 2, 2, 2});
  const CoarseLattice second(first, {2, 2, 2, 2});
  const CloverDirac<Real> m(u, {light.kappa, light.csw, mu});
  const Transfer p(first, gaussian<Real>(lattice, 6, 1));
  const auto vectors = gaussian<Real>(first, {6, 8}, 2);
  const Transfer q(second, vectors);
  EXPECT_LT(orthonormality_error(first, p, SpinorField<Real>(lattice)), accuracy<Real>);
  EXPECT_LT(orthonormality_error(second, q, vectors), accuracy<Real>);
  CoarseOperator<Real> coarse(first, 6);
  CoarseOperator<Real> coarser(second, 8);
  for (const bool preconditioned : {false, true}) {
    coarsen(coarse, m, p, {preconditioned});
    coarsen(coarser, coarse, q, {preconditioned});
    EXPECT_LT(galerkin_error(first, coarse, p, m, preconditioned), accuracy<Real>);
    EXPECT_LT(galerkin_error(second, coarser, q, coarse, vectors, preconditioned), accuracy<Real>);
  }
}

TEST(Quenched, CoarseOperatorsAreRightOnAnyOrderOfRanks) {
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(world().handle(), 0, -world().rank(), &reversed);
  for (const auto& [comm, mu] : {std::pair{world(), 0.0}, {Communicator(reversed), 0.01}}) {
    const auto u = quenched(Lattice(comm, {extents, grid()}));
    expect_galerkin<double>(u, mu);
    expect_galerkin<float>(u, 0.01 - mu);
  }
  MPI_Comm_free(&reversed);
}

TEST(Quenched, ThreeLevelsSolveEveryEvenOddVariant) {
  const auto u = quenched();
  Multigrid multigrid(CloverDirac(u, light),
                      {.blocks = {{2, 2, 2, 2}, {2, 2, 2, 2}}, .vectors = {8}, .setup_rounds = 1});
  DiracParameters quarks = light;
  for (const double mu : {0.0, 0.01}) {
    quarks.mu = mu;
    for (const auto& [name, parameters] : in_all_schemes(quarks)) {
      EXPECT_LE(expect_solution(CloverDirac(u, parameters), multigrid), 30) << name;
    }
  }
}

void expect_any_count(const CloverDirac<double>& m, const Coordinates& block, int rounds) {
  for (const int count : {4, 20, 24}) {
    const Lattice& lattice = m.links().lattice();
    lattice.release_scratch();
    lattice.reset_peak_memory();
    const std::size_t before = lattice.memory_use().bytes;
    Multigrid multigrid(m, {.blocks = {block}, .vectors = {count}, .setup_rounds = rounds});
    const std::size_t peak = lattice.memory_use().peak_bytes - before;
    EXPECT_LE(peak, multigrid.plan().bytes);
    EXPECT_GE(peak, multigrid.plan().bytes / 2);
    EXPECT_EQ(multigrid.plan().levels.at(0).block, block);
    EXPECT_EQ(multigrid.vectors().batch(), count);
    expect_solution(m, multigrid);
  }
}

TEST(Quenched, AnyNumberOfVectorsSolves) { expect_any_count(CloverDirac(quenched(), light), {4, 4, 4, 4}, 1); }

TEST(Quenched, AgedVectorsAreRefreshedAtTheLightMass) {
  auto u = quenched();
  const CloverDirac m(u, light);
  DiracParameters quarks = light;
  quarks.mu = 0.05;
  const CloverDirac heavy(u, quarks);
  Multigrid multigrid(m, {.vectors = {12}, .setup_rounds = 2});
  const int fresh = expect_solution(m, multigrid);
  heatbath_sweep(u, 100, {.beta = 6.0, .over_relaxations = 0});  // as far as a whole trajectory moves them
  const int aged = expect_solution(m, multigrid);
  EXPECT_EQ(multigrid.counts().refreshes, 0);
  expect_solution(heavy, multigrid);
  EXPECT_EQ(multigrid.counts().refreshes, 1);
  const int refreshed = expect_solution(m, multigrid);
  EXPECT_LT(refreshed, aged);
  EXPECT_LT(refreshed, 2 * fresh);
  EXPECT_EQ(multigrid.counts().rebuilds, 1);
}

/// Keeps the most iterations that any of a term's forces has needed.
class Watched : public ActionTerm {
 public:
  explicit Watched(TermPtr term) : term_(std::move(term)) {}
  [[nodiscard]] std::string name() const override { return term_->name(); }
  void refresh(std::uint64_t seed) override {
    term_->refresh(seed);
    first = most = 0;
  }
  void add_action(ActionSum& sum) override { term_->add_action(sum); }
  void add_force(ForceAccumulator& force) override {
    const std::int64_t before = term_->iterations();
    term_->add_force(force);
    most = std::max(most, term_->iterations() - before);
    if (first == 0) first = most;
  }

  std::int64_t first = 0;  ///< with a fresh set-up
  std::int64_t most = 0;

 private:
  TermPtr term_;
};

// It takes a GPU, or many minutes: run it with --gtest_also_run_disabled_tests.
TEST(Quenched, DISABLED_MultigridKeepsUpWithTrajectories) {
  auto u = quenched();
  std::vector heavier{light, light};
  heavier[0].mu = 0.05;
  heavier[1].mu = 0.3;
  Multigrid multigrid(CloverDirac(u, light));
  std::vector<std::shared_ptr<Watched>> watched;
  for (const TermPtr& term : split_two_flavours(u, light, heavier, {1e-12, 1e-12, {.multigrid = &multigrid}})) {
    watched.push_back(std::make_shared<Watched>(term));
  }
  const auto hmc_of = [](GaugeField<double>& links, const std::vector<TermPtr>& terms) {
    return Hmc(links, {{Integrator::omelyan, 6, terms}, {Integrator::omelyan4, 1, {gauge_action(links, 5.6)}}});
  };
  Hmc hmc = hmc_of(u, {watched.begin(), watched.end()});
  for (int number = 1; number <= 5; ++number) {
    auto v = u;
    const double by_cg = hmc_of(v, split_two_flavours(v, light, heavier, {1e-12, 1e-12})).trajectory(number).delta_h;
    EXPECT_NEAR(hmc.trajectory(number, Metropolis::no).delta_h, by_cg, 1e-6);
    for (const auto& term : watched) EXPECT_LE(term->most, 2 * term->first) << term->name();
  }
}

TEST(LargeQuenched, OddCoarseExtentsAndOddBlocksSolve) {
  const CloverDirac m(thermalised(make_lattice({12, 12, 12, 24})), light);
  expect_any_count(m, {4, 4, 4, 4}, 0);
  expect_any_count(m, {3, 3, 3, 2}, 0);
}

}  // namespace
}  // namespace trefoil::test
