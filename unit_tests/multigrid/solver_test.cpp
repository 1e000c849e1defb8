#include <filesystem>
#include <fstream>

#include "multigrid/plan.hpp"
#include "support/any_size.hpp"
#include "support/coarse.hpp"

namespace trefoil::test {
namespace {

const MultigridOptions quick{.blocks = {{2, 2, 2, 2}}, .vectors = {4}, .setup_rounds = 1, .refresh_rounds = 1};

/// Blocks of one site keep all of a spinor, so the coarse correction is an inverse, to its tolerance.
const MultigridOptions exact{.blocks = {{1, 1, 1, 1}}, .vectors = {6}, .setup_rounds = 0, .smoothing_steps = 1};

/// The cycle then needs 2 to 5 iterations, and 4 to 11 for the normal equations, by the lattice and the mass. With a
/// wrong sign, mass factor or shift, some solve of the normal equations needs at least 13.
constexpr int most_exact_iterations = 7;
constexpr int most_exact_normal_iterations = 11;

int normal_iterations(const CloverDirac<double>& m, Multigrid& multigrid) {
  const auto phi = noise_spinor(m.links().lattice(), m.domain());
  auto x = phi;
  auto expected = phi;
  solve_normal(expected, m, phi, precise);
  const int iterations = solve_normal(x, m, phi, {.multigrid = &multigrid}).iterations;
  EXPECT_LT(distance(x, expected), 1e-8);
  return iterations;
}

// A wrong factor, sign or site term anywhere in the cycle would still converge, but take many more iterations.
TEST(MultigridSolver, InvertsEveryFormAndItsAdjointAtEveryMass) {
  const auto u = noise_links(small_lattice());
  Multigrid multigrid(CloverDirac(u, twisted_quarks), exact);
  DiracParameters other = twisted_quarks;
  other.kappa = 0.09;
  other.mu = -0.6;
  for (const DiracParameters& quarks : {twisted_quarks, other}) {
    for (const auto& [name, parameters] : in_all_schemes(quarks)) {
      const CloverDirac m(u, parameters);
      EXPECT_LE(expect_solution(m, multigrid), most_exact_iterations) << name;
      EXPECT_LE(normal_iterations(m, multigrid), most_exact_normal_iterations) << name;
      auto x = noise_spinor(u.lattice(), m.domain());
      EXPECT_LE(solve_adjoint(x, m, x, {.multigrid = &multigrid}).iterations, most_exact_iterations) << name;
    }
  }
  EXPECT_EQ(multigrid.counts().setups, 1);
  EXPECT_EQ(multigrid.counts().rebuilds, 0);
}

TEST(MultigridSolver, HasUpToFourLevelsAndTakesBatches) {
  const Lattice lattice = small_lattice();
  const CloverDirac m(noise_links(lattice), with_scheme(twisted_quarks, EvenOdd::symmetric));
  Multigrid multigrid(m,
                      {.blocks = {{2, 1, 1, 1}, {1, 2, 1, 1}, {1, 1, 2, 1}}, .vectors = {5, 7, 3}, .setup_rounds = 1});
  ASSERT_EQ(multigrid.plan().levels.size(), 3);
  auto b = gaussian<double>(lattice, 14, 1);
  auto zero = b.member(1);
  set_zero(zero);
  auto x = b;
  auto expected = b;
  solve_dirac(expected, m, b, precise);
  EXPECT_LE(solve_dirac(x, m, b, {.multigrid = &multigrid}).iterations, 12);
  EXPECT_LT(distance(x, expected), 1e-9);
}

TEST(MultigridSolver, ServesFieldsInSingleAndLinksOutsideSu3) {
  const Lattice lattice = small_lattice();
  GaugeField<float> u(lattice);
  Global links = noise_matrices(1, 4 * lattice.volume(), 0.3);
  for (auto& z : links) z *= 0.9;
  scatter(u, links);
  DiracParameters unchecked = with_scheme(twisted_quarks, EvenOdd::asymmetric);
  unchecked.link_check = LinkCheck::none;
  const CloverDirac m(u, unchecked);
  Multigrid multigrid(m, quick);
  const auto b = noise_spinor<float>(lattice);
  auto x = b;
  EXPECT_LE(solve_dirac(x, m, b, {.tolerance = 1e-5, .multigrid = &multigrid}).iterations, 6);
}

TEST(MultigridSolver, WorksOnUnitLinks) {
  const CloverDirac m(GaugeField<double>(small_lattice()), {.kappa = 0.124, .theta = {}});
  Multigrid multigrid(m, {.setup_rounds = 2});
  EXPECT_LE(expect_solution(m, multigrid), 15);
}

TEST(MultigridSolver, FollowsTheLinksAndEveryParameter) {
  const Lattice lattice = small_lattice();
  auto u = noise_links(lattice);
  DiracParameters quarks = with_scheme(twisted_quarks, EvenOdd::asymmetric);
  CloverDirac m(u, quarks);
  Multigrid multigrid(m, exact);
  int rebuilds = 0;
  const auto expect_current = [&](int added) {
    m.set_parameters(quarks);
    EXPECT_LE(expect_solution(m, multigrid), most_exact_iterations);
    EXPECT_EQ(multigrid.counts().rebuilds, rebuilds += added);
  };
  scatter(u, noise_matrices(5, 4 * lattice.volume(), 0.3));
  expect_current(1);
  quarks.kappa = 0.13;
  quarks.mu = 0.2;
  expect_current(0);
  quarks.csw = 0.4;
  expect_current(1);
  quarks.theta = {1, 0, 0.5, 0};
  expect_current(1);
  m = CloverDirac(noise_links(lattice), quarks);
  expect_current(1);

  const auto phi = noise_spinor(lattice, m.domain());
  MomentumField<double> force(lattice);
  auto expected = force;
  two_flavour_force(force, m, phi, {.solver = {.tolerance = 1e-12, .multigrid = &multigrid}});
  two_flavour_force(expected, m, phi, {.solver = precise});
  EXPECT_LT(distance(force, expected), 1e-10);
}

TEST(MultigridSolver, SetsUpAnewOnceBeforeItGivesUp) {
  const Lattice lattice = small_lattice();
  const CloverDirac m(noise_links(lattice), twisted_quarks);
  Multigrid multigrid(m, quick);
  const auto b = noise_spinor(lattice);
  auto x = b;
  expect_error("multigrid did not converge: it reached the iteration limit after 4 iterations",
               [&] { solve(x, m, b, {.max_iterations = 2, .multigrid = &multigrid}); });
  EXPECT_EQ(multigrid.counts().setups, 2);
  EXPECT_EQ(distance(x, b), 0);
  expect_solution(m, multigrid);
}

TEST(MultigridSolver, KeepsItsMemoryFlatAndWithinItsEstimate) {
  expect_flat_memory_over_setups(
      CloverDirac(noise_links(small_lattice()), with_scheme(twisted_quarks, EvenOdd::symmetric)), quick);
}

TEST(MultigridSolver, RefusesWhatItCannotDo) {
  const Lattice lattice = small_lattice();
  const auto u = noise_links(lattice);
  const CloverDirac m(u, twisted_quarks);
  const MultigridOptions tight{.memory_limit = world().rank() == world().size() - 1 ? 1000 : 1 << 30};
  const auto allocations = [&] { return lattice.memory_use().allocations; };
  const CloverDirac<float> keeps_the_links_in_single(u, twisted_quarks);
  const auto before = allocations();
  expect_error(std::to_string(plan_multigrid(lattice).bytes) + " bytes and has 1000", [&] { Multigrid(m, tight); });
  EXPECT_EQ(allocations(), before);
  expect_error("in direction x, 5 does not divide", [&] { Multigrid(m, {.blocks = {{5, 2, 2, 2}}}); });
  expect_error("97 vectors are too many", [&] { Multigrid(m, {.blocks = {{2, 2, 2, 2}}, .vectors = {97}}); });
  expect_error("not 0", [&] { Multigrid(m, {.vectors = {0}}); });
  expect_error("1 to 3 coarse levels, not 4", [&] { Multigrid(m, {.vectors = {2, 2, 2, 2}}); });
  expect_error("smoothing_steps is 9", [&] { Multigrid(m, {.smoothing_steps = 9}); });
  expect_error("kappa other than 0", [&] { Multigrid(CloverDirac(u, {.kappa = 0})); });

  Multigrid multigrid(m, quick);
  const SolverOptions options{.multigrid = &multigrid};
  auto x = noise_spinor(lattice);
  expect_error("only CG takes shifts", [&] { solve_shifted(x, m, {0.1}, x, options); });
  const Lattice another = small_lattice();
  auto y = noise_spinor(another);
  expect_error("lattice", [&] { solve(y, CloverDirac(noise_links(another), twisted_quarks), y, options); });
}

TEST(MultigridPlans, SuitTheLatticeAndTheRankGrid) {
  if (world().size() > 1) GTEST_SKIP() << "the blocks below are those for one rank";
  const auto blocks = [](const Coordinates& extents, const MultigridOptions& options = {}) {
    std::vector<Coordinates> all;
    for (const MultigridLevel& level : plan_multigrid(make_lattice(extents), options).levels)
      all.push_back(level.block);
    return all;
  };
  using Blocks = std::vector<Coordinates>;
  EXPECT_EQ(blocks({8, 8, 8, 16}), (Blocks{{4, 4, 4, 4}}));
  EXPECT_EQ(blocks({16, 16, 16, 32}).size(), detail::Device::is_host() ? 2U : 1U);
  EXPECT_EQ(blocks({32, 32, 32, 32}), (Blocks{{4, 4, 4, 4}, {2, 2, 2, 2}}));
  EXPECT_EQ(blocks({48, 48, 48, 96}), (Blocks{{4, 4, 4, 4}, {2, 2, 2, 2}, {3, 3, 3, 2}}));
  EXPECT_EQ(blocks({12, 14, 2, 28}), (Blocks{{3, 7, 2, 4}}));
  EXPECT_EQ(blocks({32, 32, 32, 32}, {.blocks = {{4, 2, 4, 8}}}), (Blocks{{4, 2, 4, 8}}));
}

TEST(MultigridPlans, EndOnALevelThatEveryRankCanCopy) {
  const auto coarsest = [](const Coordinates& ranks) {
    const detail::RankGrid grid({.extents = {96, 96, 96, 192}, .ranks = ranks}, 0,
                                static_cast<int>(detail::product(ranks)));
    return detail::product(detail::plan_levels(grid, {}).levels.back().extents);
  };
  EXPECT_LE(coarsest({2, 2, 4, 4}), 512);
  EXPECT_LE(coarsest({2, 4, 4, 4}), 512);
  EXPECT_EQ(coarsest({4, 4, 4, 8}), 512);
  EXPECT_EQ(coarsest({4, 4, 8, 8}), 1024);  // a site on each rank is the least
}

TEST(MultigridVectors, AreSavedForAnyRankGrid) {
  const Lattice lattice = small_lattice();
  const CloverDirac m(noise_links(lattice), twisted_quarks);
  Multigrid multigrid(m, quick);
  const TemporaryFile file;
  const std::filesystem::path& path = file.path;
  const SpinorField<float> vectors = multigrid.vectors();
  write_vectors(path, vectors);
  const Lattice alone(Communicator(MPI_COMM_SELF), {lattice.extents()});
  EXPECT_EQ(read_vectors(alone, path).download(), gather(vectors));

  Multigrid loaded(m, read_vectors(lattice, path), {.blocks = quick.blocks});
  EXPECT_NEAR(expect_solution(m, loaded), expect_solution(m, multigrid), 1);
  EXPECT_LT(distance(loaded.vectors(), vectors), 1e-3);
  expect_error("ask for 5 vectors, but 4", [&] { Multigrid(m, vectors, {.vectors = {5}}); });
  expect_error("are for the lattice", [&] { read_vectors(make_lattice(), path); });

  const auto expect_damage = [&](int at, char byte, const std::string& message) {
    MPI_Barrier(world().handle());
    if (world().rank() == 0) std::fstream(path, std::ios::in | std::ios::out).seekp(at).put(byte);
    MPI_Barrier(world().handle());
    expect_error(message, [&] { read_vectors(lattice, path); });
  };
  expect_damage(static_cast<int>(64 + 96 * lattice.volume() + 3), 127, "checksum of vector 1");
  expect_damage(12, 5, "but 5 vectors need");
  expect_damage(8, 2, "format version 2");
  expect_damage(0, 'x', "not a file of vectors");
}

}  // namespace

void expect_flat_memory_over_setups(const CloverDirac<double>& m, const MultigridOptions& options) {
  const Lattice& lattice = m.links().lattice();
  std::vector<std::size_t> held;
  for (int cycle = 0; cycle < 20; ++cycle) {
    lattice.release_scratch();
    lattice.reset_peak_memory();
    const std::size_t before = lattice.memory_use().bytes;
    {
      Multigrid multigrid(m, options);
      EXPECT_LE(lattice.memory_use().peak_bytes - before, multigrid.plan().bytes);
      expect_solution(m, multigrid);
    }
    held.push_back(lattice.memory_use().bytes);
  }
  EXPECT_EQ(held[1], held[19]);
}

}  // namespace trefoil::test
