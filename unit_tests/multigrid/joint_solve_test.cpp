#include "multigrid/joint_solve.hpp"

#include <deque>

#include "support/forces.hpp"

namespace trefoil::test {
namespace {

using detail::NormalSystem;

class JointSolve : public testing::Test {
 protected:
  void add(double kappa, double schur_mu, double tolerance, double scale = 1) {
    DiracParameters own = quarks;
    own.kappa = kappa;
    own.schur_mu = schur_mu;
    const CloverDirac<double>& m = operators.emplace_back(u, own);
    SpinorField<double>& b = sources.emplace_back(u.lattice(), SpinorOptions{m.domain()});
    draw_gaussian(b, sources.size());
    axpby(b, 0, b, scale);
    systems.push_back({detail::share<Field>(solutions.emplace_back(b)),
                       std::static_pointer_cast<detail::Dirac>(m.builtin()), detail::share<Field>(b), tolerance});
  }

  void solve(Multigrid& multigrid, int max_iterations = 1000) {
    std::vector<NormalSystem*> all;
    for (NormalSystem& system : systems) all.push_back(&system);
    solve_jointly(all, {.max_iterations = max_iterations, .multigrid = &multigrid});
  }

  double residual(std::size_t i) {
    auto mx = solutions[i];
    auto image = mx;
    operators[i].apply(mx, solutions[i]);
    operators[i].apply(image, mx, Adjoint::yes);
    return distance(image, sources[i]);
  }

  const DiracParameters quarks{.kappa = 0.125, .csw = 1.3, .theta = {0.3, 0, 0, 1}, .even_odd = EvenOdd::asymmetric};
  const GaugeField<double> u = noise_links(small_lattice());
  const MultigridOptions quick{.blocks = {{2, 2, 2, 2}}, .vectors = {4}, .setup_rounds = 1};
  std::deque<CloverDirac<double>> operators;
  std::deque<SpinorField<double>> sources;
  std::deque<SpinorField<double>> solutions;
  std::deque<NormalSystem> systems;
};

TEST_F(JointSolve, GivesEachSystemItsOwnOperatorAndTolerance) {
  Multigrid multigrid(CloverDirac(u, quarks), {.blocks = {{2, 1, 1, 1}, {1, 2, 2, 1}}, .vectors = {4, 5}});
  add(0.11, 0.8, 1e-4);
  add(0.125, 0, 1e-11, 50);
  add(0.125, 0.3, 1e-8);
  add(0.09, 0, 1e-6, 0.01);
  solve(multigrid);
  for (std::size_t i = 0; i < systems.size(); ++i) {
    EXPECT_TRUE(systems[i].is_solved) << i;
    EXPECT_LE(residual(i), systems[i].tolerance) << i;
  }
  EXPECT_GT(residual(0), 1e-8) << "a system that is done takes no further iterations";
}

// With blocks of one site the coarse correction is an inverse, but only if each member gets its own mass.
TEST_F(JointSolve, CorrectsEachMemberAtItsOwnMass) {
  Multigrid exact(CloverDirac(u, quarks),
                  {.blocks = {{1, 1, 1, 1}}, .vectors = {6}, .setup_rounds = 0, .smoothing_steps = 1});
  add(0.125, 0, 1e-10);
  solve(exact);
  const int alone = std::exchange(systems[0].iterations, 0);
  add(0.125, 0.4, 1e-10);
  add(0.12, 0, 1e-10);
  solve(exact);
  for (const NormalSystem& system : systems) {
    EXPECT_TRUE(system.is_solved);
    EXPECT_LE(system.iterations, alone + 2);
  }
}

TEST_F(JointSolve, KeepsAGoodGuessAndGivesUpWithoutAnError) {
  Multigrid multigrid(CloverDirac(u, quarks), quick);
  add(0.125, 0, 1e-6);
  solve(multigrid);
  const auto first = solutions[0];
  systems[0].start = Start::guess;
  systems[0].iterations = 0;
  add(0.125, 0.1, 1e-12);
  solve(multigrid, 1);
  EXPECT_TRUE(systems[0].is_solved);
  EXPECT_EQ(systems[0].iterations, 0);
  EXPECT_EQ(distance(solutions[0], first), 0);
  EXPECT_FALSE(systems[1].is_solved);
  EXPECT_EQ(norm2(solutions[1]), 0);
}

TEST_F(JointSolve, LeavesATermItsErrors) {
  Multigrid multigrid(CloverDirac(u, quarks), quick);
  const auto force = [&](const DiracParameters& parameters, int restart) {
    const TermPtr term = two_flavour_term(u, parameters, {.solver = {.restart = restart, .multigrid = &multigrid}});
    term->refresh(1);
    force_of({term}, u.lattice());
  };
  expect_error("restart is 0", [&] { force(quarks, 0); });
  DiracParameters doublet = quarks;
  doublet.epsilon = 0.1;
  expect_error("not a doublet", [&] { force(doublet, 16); });
}

}  // namespace
}  // namespace trefoil::test
