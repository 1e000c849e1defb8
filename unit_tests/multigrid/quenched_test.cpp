// Multigrid on thermalised links, where it matters. These tests are slower, and run on rank grids of their own.
#include "support/quenched.hpp"
#include "support/any_size.hpp"
#include "support/coarse.hpp"

namespace trefoil::test {
namespace {

TEST(Quenched, CoarseOperatorsAreRightOnAnyOrderOfRanks) {
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(world().handle(), 0, -world().rank(), &reversed);
  for (const auto& [comm, mu] : {std::pair{world(), 0.0}, {Communicator(reversed), 0.01}}) {
    const auto u = quenched(Lattice(comm, {quenched_extents, grid()}));
    expect_galerkin<double>(u, mu);
    expect_galerkin<float>(u, 0.01 - mu);
  }
  MPI_Comm_free(&reversed);
}

TEST(Quenched, ThreeLevelsSolveEveryEvenOddVariant) { expect_three_levels_solve(quenched()); }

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

TEST(Quenched, TheSpectrumOfLightQuarksTakesMultigrid) {
  const CloverDirac m(quenched(), {.kappa = 0.1345, .csw = light.csw, .even_odd = EvenOdd::asymmetric});
  const Eigenpairs pairs = measure_spectrum(m, {.tolerance = 1e-3});
  EXPECT_NEAR(pairs.values[0], estimate_spectrum(m).least, 1e-3 * pairs.values[0]);
  EXPECT_LT(pairs.residuals[0], 1e-3 * pairs.values[0]);
  EXPECT_LT(pairs.applications, 150);  // Lanczos takes thousands
}

TEST(Quenched, AgedVectorsAreRefreshedAtTheLightMass) {
  auto u = quenched();
  const CloverDirac m(u, light);
  DiracParameters quarks = light;
  quarks.mu = 0.05;
  const CloverDirac heavy(u, quarks);
  Multigrid multigrid(m, {.vectors = {12}, .setup_rounds = 2});
  const int fresh = expect_solution(m, multigrid);
  heatbath_sweep(u, 100, {.beta = 6.0, .seed = 1, .over_relaxations = 0});  // as far as a whole trajectory moves them
  const int aged = expect_solution(m, multigrid);
  EXPECT_EQ(multigrid.counts().refreshes, 0);
  expect_solution(heavy, multigrid);
  EXPECT_EQ(multigrid.counts().refreshes, 1);
  const int refreshed = expect_solution(m, multigrid);
  EXPECT_LT(refreshed, aged);
  EXPECT_LT(refreshed, 2 * fresh);
  EXPECT_EQ(multigrid.counts().rebuilds, 1);
}

TEST(LargeQuenched, OddCoarseExtentsAndOddBlocksSolve) {
  const CloverDirac m(thermalised(make_lattice({12, 12, 12, 24})), light);
  expect_any_count(m, {4, 4, 4, 4}, 0);
  expect_any_count(m, {3, 3, 3, 2}, 0);
}

}  // namespace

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

template void expect_galerkin<double>(const GaugeField<double>&, double);
template void expect_galerkin<float>(const GaugeField<double>&, double);

void expect_three_levels_solve(const GaugeField<double>& u) {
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

}  // namespace trefoil::test
