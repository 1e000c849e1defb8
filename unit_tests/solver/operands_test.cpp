#include "support/support.hpp"

namespace trefoil::test {
namespace {

TEST(SolverOperands, AreThoseOfTheOperator) {
  const auto u = noise_links(small_lattice());
  const CloverDirac full(u, twisted_quarks);
  const CloverDirac even(u, with_scheme(twisted_quarks, EvenOdd::asymmetric));
  const auto refuses = [](const std::string& text, const CloverDirac<double>& m, const SpinorField<double>& b) {
    SpinorField<double> x = b;
    SolutionHistory<double> history(1);
    history.add(b);
    expect_error(text, [&] { solve(x, m, b); });
    expect_error(text, [&] { solve_adjoint(x, m, b); });
    expect_error(text, [&] { solve_normal(x, m, b); });
    expect_error(text, [&] { solve_shifted(x, m, {0.1}, b); });
    expect_error(text, [&] { lowest_eigenpairs(m, b); });
    expect_error(text, [&] { history.guess(x, m, b); });
  };
  refuses("sites", full, noise_spinor(u.lattice(), Parity::even));
  refuses("sites", even, noise_spinor(u.lattice(), Parity::odd));
  refuses("sites", even, noise_spinor(u.lattice()));
  refuses("lattice", full, noise_spinor(small_lattice()));
  refuses("flavour", full, SpinorField<double>(u.lattice(), {.flavours = 2}));

  const CloverDirac<float> preconditioner(u, even.parameters());
  auto b = noise_spinor(full);
  expect_error("sites", [&] { solve(b, full, b, {.method = Method::gcr, .preconditioner = &preconditioner}); });
}

TEST(SolverOperands, AMultigridServesOneSolveAtATime) {
  const auto u = noise_links(small_lattice());
  const CloverDirac m(u, twisted_quarks);
  Multigrid multigrid(m, {.blocks = {{2, 2, 2, 2}}, .vectors = {4}, .setup_rounds = 1});
  auto x = noise_spinor(m);
  auto y = x;
  const SolverOptions plain{.multigrid = &multigrid};
  SolverOptions nested = plain;
  nested.progress = [&](const SolverReport&) { solve(y, m, y, plain); };
  expect_error("another solve", [&] { solve(x, m, x, nested); });
  nested.progress = [&](const SolverReport&) { multigrid.set_up(); };
  expect_error("another solve", [&] { solve(x, m, x, nested); });
  EXPECT_LT(solve(x, m, x, plain).residual, plain.tolerance);
}

}  // namespace
}  // namespace trefoil::test
