// Every solver, multigrid included, on noise links of 4,6,8,12 and on thermalised ones.
#include "support/any_size.hpp"
#include "support/quenched.hpp"

namespace trefoil::test {
namespace {

const MultigridOptions rough{.blocks = {{2, 2, 2, 2}}, .vectors = {8}, .setup_rounds = 1};

void expect_honest_solvers(const GaugeField<double>& u, const DiracParameters& quarks) {
  const CloverDirac m(u, quarks);
  Multigrid multigrid(m, rough);
  const auto b = noise_spinor(u.lattice());
  expect_true_residuals(m, b, all_solvers(&multigrid));
  expect_true_shifted_residuals(u, quarks);
  auto x = b;
  for (SolverOptions options : all_solvers(&multigrid)) {
    SCOPED_TRACE(name_of(options));
    options.tolerance = 1e-30;
    expect_error("iterations at residual", [&] { solve_dirac(x, m, b, options); });
    options.tolerance = 1e-10;
    options.max_iterations = 3;
    expect_error("reached the iteration limit", [&] { solve_dirac(x, m, b, options); });
  }
}

TEST(DISABLED_FullSize, SolversReportTrueResidualsOrFailOnNoiseLinks) {
  if (world().size() > 1) GTEST_SKIP() << "needs one rank";
  expect_honest_solvers(noise_links(make_lattice()),
                        with_scheme(reference_quarks()[1].parameters, EvenOdd::asymmetric));
}

TEST(DISABLED_FullSize, SolversReportTrueResidualsOrFailOnThermalisedLinks) {
  if (world().size() > 1) GTEST_SKIP() << "needs one rank";
  expect_honest_solvers(quenched(), light);
}

TEST(DISABLED_FullSize, EverySolverTakesTrivialSourcesAndThoseOfOneParity) {
  if (world().size() > 1) GTEST_SKIP() << "needs one rank";
  const Lattice lattice = make_lattice({4, 4, 4, 8});
  const auto u = noise_links(lattice);
  Multigrid multigrid(CloverDirac(u, twisted_quarks), rough);
  for (const Parity parity : {Parity::even, Parity::odd}) {
    SpinorField<double> b(lattice);
    b.part(parity) = noise_spinor(lattice, parity);
    for (const auto& [scheme, parameters] : in_all_schemes(twisted_quarks)) {
      SCOPED_TRACE(scheme);
      expect_true_residuals(CloverDirac(u, parameters), b, all_solvers(&multigrid));
    }
  }
  Multigrid free(CloverDirac(GaugeField<double>(lattice), {.kappa = 0.1, .theta = periodic}), rough);
  expect_trivial_sources(lattice, all_solvers(&free));
}

}  // namespace
}  // namespace trefoil::test
