// What operators and solvers keep between calls, and what they keep apart.
#include "support/quenched.hpp"

namespace trefoil::test {
namespace {

const DiracParameters twisted = with_scheme(reference_quarks()[1].parameters, EvenOdd::symmetric);

/// The values of a solution or a force, and the iterations that it took.
using Result = std::pair<Global, int>;

Result solution(const CloverDirac<double>& m, const SpinorField<double>& b, const SolverOptions& options) {
  SpinorField<double> x(b.lattice());
  const int iterations = solve_dirac(x, m, b, options).iterations;
  return {gather(x), iterations};
}

Result force(const CloverDirac<double>& m, const SpinorField<double>& phi, const SolverOptions& options) {
  MomentumField<double> p(phi.lattice());
  const int iterations = two_flavour_force(p, m, phi.part(m.domain()), {.solver = options}).solver.iterations;
  return {gather(p), iterations};
}

TEST(DISABLED_FullSize, LaterSolvesAndForcesRepeatTheFirstBitForBit) {
  if (!grid_fits(reference_extents)) GTEST_SKIP() << "needs a grid that fits 4,6,8,12";
  for (const auto compute : {solution, force}) {
    for (const Method method : {Method::cg, Method::bicgstab, Method::gcr}) {
      const Lattice lattice = make_lattice();
      const auto from_fresh_inputs = [&] {
        const auto u = noise_links(lattice);
        const auto b = noise_spinor(lattice);
        const CloverDirac m(u, twisted);
        Result first = compute(m, b, {.method = method});
        EXPECT_FALSE(compute(m, noise_spinor(lattice, Parity::both, 5), {.method = method}) == first);
        EXPECT_TRUE(compute(m, b, {.method = method}) == first);
        EXPECT_EQ(distance(u, noise_links(lattice)), 0);
        EXPECT_EQ(distance(b, noise_spinor(lattice)), 0);
        return first;
      };
      const Result first = from_fresh_inputs();
      for (int again = 0; again < 2; ++again) EXPECT_TRUE(from_fresh_inputs() == first);
    }
  }
}

TEST(DISABLED_FullSize, OldForcesAndMultigridsFollowEachChangeOfLinksAndParameters) {
  if (!grid_fits(reference_extents)) GTEST_SKIP() << "needs a grid that fits 4,6,8,12";
  const Lattice lattice = make_lattice();
  const MultigridOptions levels{.blocks = {{2, 2, 2, 2}}, .vectors = {4}, .setup_rounds = 1};
  const auto b = noise_spinor(lattice);
  const auto results = [&](const CloverDirac<double>& dirac, Multigrid& multigrid) {
    const SolverOptions options{.tolerance = 1e-12, .multigrid = &multigrid};
    return std::array{solution(dirac, b, options).first, force(dirac, b, options).first};
  };
  auto u = noise_links(lattice);
  CloverDirac m(u, twisted);
  Multigrid old(m, levels);
  const auto with = [&](auto DiracParameters::*member, const auto& value) {
    DiracParameters quarks = m.parameters();
    quarks.*member = value;
    m.set_parameters(quarks);
  };
  const std::vector<std::pair<std::string, std::function<void()>>> changes{
      {"the last link, on every boundary",
       [&] {
         Global links = gather(u);
         set_matrix(links, 4 * lattice.volume() - 1, matrix_at(links, 0));
         scatter(u, links);
       }},
      {"kappa", [&] { with(&DiracParameters::kappa, 0.12); }},
      {"csw", [&] { with(&DiracParameters::csw, 0.9); }},
      {"mu", [&] { with(&DiracParameters::mu, -0.2); }},
      {"theta", [&] { with(&DiracParameters::theta, twisted_quarks.theta); }}};
  auto before = results(m, old);
  for (const auto& [name, change] : changes) {
    change();
    const auto after = results(m, old);
    const CloverDirac fresh(GaugeField<double>(u), m.parameters());
    Multigrid multigrid(fresh, levels);
    const auto expected = results(fresh, multigrid);
    for (int k = 0; k < 2; ++k) {
      EXPECT_LT(distance(after[k], expected[k]), 1e-9) << name;
      EXPECT_GT(distance(after[k], before[k]), 1e-4) << name;
    }
    before = after;
  }
}

/// On plain and on smeared links, which are alive together, after an error.
std::array<Global, 2> solutions_on(const Communicator& comm, bool thermal) {
  const Lattice lattice(comm, {thermal ? quenched_extents : reference_extents});
  const auto u = thermal ? quenched(lattice) : noise_links(lattice);
  GaugeField<double> smeared(lattice);
  stout_smear(smeared, u, {0.1});
  const CloverDirac plain(u, thermal ? light : twisted);
  const CloverDirac smooth(smeared, with_scheme({.kappa = 0.115, .csw = 1}, EvenOdd::symmetric));
  const auto b = noise_spinor(lattice);
  expect_error("iteration limit", [&] { solution(plain, b, {.max_iterations = 2}); });
  return {solution(plain, b, {.tolerance = 1e-12}).first, solution(smooth, b, {.tolerance = 1e-12}).first};
}

TEST(DISABLED_FullSize, OneRankSolvesOnThermalisedLinksWhileTheOthersSolveOnNoise) {
  if (world().size() == 1 || !grid_fits(quenched_extents))
    GTEST_SKIP() << "needs a grid that splits 8,8,8,16, such as 1,1,1,4";
  quenched();
  const bool first = world().rank() == 0;
  std::array<Global, 2> separate;
  for (const bool turn : {true, false}) {
    if (first == turn) separate = solutions_on(Communicator(MPI_COMM_SELF), first);
    MPI_Barrier(world().handle());
  }
  EXPECT_GT(distance(separate[0], separate[1]), 1e-3);
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm_split(world().handle(), first ? 0 : 1, 0, &group);
  for (int round = 0; round < 2; ++round) {
    const std::array together = solutions_on(Communicator(group), first);
    for (int k = 0; k < 2; ++k) EXPECT_LT(distance(together[k], separate[k]), 1e-9);
  }
  EXPECT_EQ(MPI_Comm_free(&group), MPI_SUCCESS);
}

}  // namespace
}  // namespace trefoil::test
