// Multigrid on thermalised links, across ranks and along trajectories.
#include "support/any_size.hpp"
#include "support/quenched.hpp"

namespace trefoil::test {
namespace {

TEST(DISABLED_FullSize, ThreeLevelsAreRightAtEachTwistPrecisionAndOrderOfRanks) {
  if (!grid_fits(quenched_extents, 4)) GTEST_SKIP() << "needs a grid that cuts 8,8,8,16 into blocks of 4,4,4,4";
  for (const int order : {1, -1}) {
    MPI_Comm ordered = MPI_COMM_NULL;
    MPI_Comm_split(world().handle(), 0, order * world().rank(), &ordered);
    const auto u = quenched(Lattice(Communicator(ordered), {quenched_extents, grid()}));
    MPI_Comm_free(&ordered);
    for (const double mu : {0.0, 0.01}) {
      expect_galerkin<double>(u, mu);
      expect_galerkin<float>(u, mu);
    }
    if (order < 0) expect_three_levels_solve(u);  // the Quenched tests solve in the given order
  }
}

/// Keeps the most iterations that any of a term's actions and forces has needed.
class Watched : public ActionTerm {
 public:
  explicit Watched(TermPtr term) : term_(std::move(term)) {}
  [[nodiscard]] std::string name() const override { return term_->name(); }
  void refresh(std::uint64_t seed) override {
    term_->refresh(seed);
    first = most = 0;
  }
  void add_action(ActionSum& sum) override {
    watch([&] { term_->add_action(sum); });
  }
  void add_force(ForceAccumulator& force) override {
    watch([&] { term_->add_force(force); });
  }

  std::int64_t first = 0;  ///< with a fresh set-up
  std::int64_t most = 0;

 private:
  void watch(const std::function<void()>& work) {
    const std::int64_t before = term_->iterations();
    work();
    most = std::max(most, term_->iterations() - before);
    if (first == 0) first = most;
  }

  TermPtr term_;
};

TEST(DISABLED_FullSize, MultigridKeepsUpWithTrajectories) {
  if (world().size() != 2) GTEST_SKIP() << "needs two ranks";
  auto u = quenched();
  std::vector heavier{light, light};
  heavier[0].mu = 0.05;
  heavier[1].mu = 0.3;
  Multigrid multigrid(CloverDirac(u, light));
  std::vector<std::shared_ptr<Watched>> watched;
  for (const TermPtr& term : split_two_flavour_terms(u, light, heavier, {1e-12, 1e-12, {.multigrid = &multigrid}})) {
    watched.push_back(std::make_shared<Watched>(term));
  }
  const auto hmc_of = [](GaugeField<double>& links, const std::vector<TermPtr>& terms) {
    return Hmc(links, {{Integrator::omelyan, 6, terms}, {Integrator::omelyan4, 1, {gauge_term(links, 5.6)}}},
               {.seed = 1});
  };
  Hmc hmc = hmc_of(u, {watched.begin(), watched.end()});
  for (int number = 1; number <= 5; ++number) {
    auto v = u;
    const double by_cg =
        hmc_of(v, split_two_flavour_terms(v, light, heavier, {1e-12, 1e-12})).trajectory(number).delta_h;
    EXPECT_NEAR(hmc.trajectory(number, Metropolis::no).delta_h, by_cg, 1e-6);
    for (const auto& term : watched) EXPECT_LE(term->most, 2 * term->first) << term->name();
  }
}

}  // namespace
}  // namespace trefoil::test
