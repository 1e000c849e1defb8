#include "support/support.hpp"

namespace trefoil::test {
namespace {

class Cg : public testing::Test {
 protected:
  Lattice lattice = small_lattice();
  CloverDirac<double> m{noise_links(lattice), with_scheme(twisted_quarks, EvenOdd::symmetric, Parity::odd)};
  SpinorField<double> b = noise_spinor(lattice, Parity::odd);
  SpinorField<double> x = noise_spinor(lattice, Parity::odd, 5);
};

TEST_F(Cg, ReportsTheTrueResidual) {
  int calls = 0;
  const SolverReport report = solve_cg(x, m, b, {.progress = [&](const SolverReport&) { ++calls; }});
  auto mx = b;
  auto ax = b;
  m.apply(mx, x);
  m.apply(ax, mx, Adjoint::yes);
  EXPECT_LE(report.residual, 1e-10);
  EXPECT_NEAR(distance(ax, b) / report.residual, 1, 1e-3);
  EXPECT_EQ(calls, report.iterations);
}

TEST_F(Cg, AZeroSourceGivesZero) {
  set_zero(b);
  EXPECT_EQ(solve_cg(x, m, b).iterations, 0);
  EXPECT_EQ(norm2(x), 0);
}

TEST_F(Cg, FailuresGiveTheResidualAndKeepTheOutput) {
  const Global before = gather(x);
  expect_error("after 3 iterations at residual", [&] { solve_cg(x, m, b, {.max_iterations = 3}); });
  expect_error("stalled", [&] { solve_cg(x, m, b, {.tolerance = 1e-30}); });
  expect_error("tolerance nan", [&] { solve_cg(x, m, b, {.tolerance = NAN}); });
  expect_error("max_iterations is 0", [&] { solve_cg(x, m, b, {.max_iterations = 0}); });
  axpby(NAN, x, 1, b);
  expect_error("source", [&] { solve_cg(x, m, b); });
  EXPECT_TRUE(gather(x) == before);
}

}  // namespace
}  // namespace trefoil::test
