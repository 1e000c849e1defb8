#include "field/vectors.hpp"
#include "support/any_size.hpp"
#include "support/faults.hpp"
#include "support/plain_dirac.hpp"

namespace trefoil::test {
namespace {

/// A user's operator, which offers no lower precision.
template <class Real>
struct Wrapped : LinearOperator<Real> {
  using Apply = std::function<void(SpinorField<Real>&, const SpinorField<Real>&, Adjoint)>;
  explicit Wrapped(Apply given) : function(std::move(given)) {}
  void apply(SpinorField<Real>& out, const SpinorField<Real>& in, Adjoint adjoint) const override {
    function(out, in, adjoint);
  }
  Apply function;
};

void expect_true(const SolverReport& report, double actual) {
  EXPECT_LE(report.residual, 1e-10);
  EXPECT_NEAR(actual, report.residual, 1e-3 * actual + 1e-15);
}

class Solver : public testing::Test {
 protected:
  Lattice lattice = small_lattice();
  GaugeField<double> u = noise_links(lattice);
  CloverDirac<double> m{u, with_scheme(twisted_quarks, EvenOdd::symmetric, Parity::odd)};
  SpinorField<double> b = noise_spinor(lattice, Parity::odd);
  SpinorField<double> x = noise_spinor(lattice, Parity::odd, 5);

  [[nodiscard]] double residual(const SpinorField<double>& solution, const SpinorField<double>& source,
                                std::optional<double> normal_shift = {}) const {
    auto ax = solution;
    m.apply(ax, solution);
    if (!normal_shift) return distance(ax, source);
    m.apply(ax, SpinorField<double>(ax), Adjoint::yes);
    axpby(ax, *normal_shift, solution, 1);
    return distance(ax, source);
  }
};

TEST_F(Solver, GivesAUsersOperatorTheWholeBatchToTheEnd) {
  SpinorField<double> sources(lattice, {.parity = Parity::odd, .batch = 2});
  draw_gaussian(sources, 1);
  auto last = sources.member(1);
  set_zero(last);
  auto solutions = sources;
  const Wrapped<double> own([&](SpinorField<double>& out, const SpinorField<double>& in, Adjoint adjoint) {
    EXPECT_EQ(in.batch(), 2);
    m.apply(out, in, adjoint);
  });
  for (const Method method : {Method::cg, Method::bicgstab, Method::gcr})
    EXPECT_GT(solve(solutions, own, sources, {.tolerance = 1e-3, .method = method}).iterations, 1);
}

TEST_F(Solver, EachReportsItsTrueResidualAndAllocatesOnlyOnce) {
  for (SolverOptions options : all_solvers()) {
    SCOPED_TRACE(name_of(options));
    SolverReport report = solve_normal(x, m, b, options);
    expect_true(report, residual(x, b, 0));
    report = solve_adjoint(x, m, b, options);
    m.apply(x, SpinorField<double>(x), Adjoint::yes);
    expect_true(report, distance(x, b));
    report = solve(x, m, b, options);
    expect_true(report, residual(x, b));

    const std::size_t before = lattice.memory_use().allocations;
    int calls = 0;
    options.progress = [&](const SolverReport& state) { EXPECT_EQ(state.iterations, ++calls); };
    EXPECT_EQ(solve(x, m, b, options).iterations, report.iterations);
    EXPECT_EQ(calls, report.iterations);
    EXPECT_EQ(lattice.memory_use().allocations, before);
  }
}

// Reliable updates hide a wrong recurrence: it only costs iterations.
TEST_F(Solver, EachEndsAfterAsManyStepsAsTheOperatorHasEigenvalues) {
  const Wrapped<double> diagonal([](auto& out, const auto& in, Adjoint) {
    Global values = gather(in);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] *= static_cast<double>(1 + i % 4);
    scatter(out, values);
  });
  for (const Method method : {Method::cg, Method::bicgstab, Method::gcr}) {
    const int late = method == Method::cg && world().size() == 1 ? 1 : 0;  // the host reads the sums a step behind
    EXPECT_EQ(solve(x, diagonal, b, {.method = method}).iterations, 4 + late) << static_cast<int>(method);
  }
  SpinorField<double> shifted(lattice, {.parity = Parity::odd, .batch = 3});
  EXPECT_EQ(solve_shifted(shifted, diagonal, {0.5, 0.1, 30.0}, b).iterations, 4);
}

TEST_F(Solver, MixedPrecisionCostsFewIterations) {
  const int exact = solve_normal(x, m, b, {.inner = InnerPrecision::full}).iterations;
  EXPECT_LE(solve_normal(x, m, b, {.inner = InnerPrecision::single}).iterations, 1.15 * exact);
  EXPECT_LE(solve_normal(x, m, b, {.inner = InnerPrecision::fixed16}).iterations, 1.3 * exact);
}

TEST_F(Solver, MembersOfABatchMeetTheToleranceEachAtItsOwnScale) {
  SpinorField<double> sources(lattice, {.parity = Parity::odd, .batch = 4});
  const std::array scales{1e-250, 1.0, 0.0, 1e250};
  for (int i = 0; i < 4; ++i) {
    auto member = sources.member(i);
    axpby(member, scales[i], noise_spinor(lattice, Parity::odd, i), 0);
  }
  for (const Method method : {Method::cg, Method::bicgstab, Method::gcr}) {
    auto solutions = sources;
    draw_gaussian(solutions, 1);
    solve(solutions, m, sources, {.method = method});
    EXPECT_EQ(norm2(solutions.member(2)), 0);
    for (const int i : {0, 1, 3}) {
      axpby(x, 1 / scales[i], solutions.member(i), 0);
      EXPECT_LE(residual(x, noise_spinor(lattice, Parity::odd, i)), 1.001e-10) << i;
    }
  }
}

TEST_F(Solver, ShiftsAreSolvedTogether) {
  const std::vector shifts{0.5, 0.0, 30.0, 0.01};
  SpinorField<double> solutions(lattice, {.parity = Parity::odd, .batch = 4});
  for (const InnerPrecision inner : {InnerPrecision::automatic, InnerPrecision::full}) {
    const SolverReport report = solve_shifted(solutions, m, shifts, b, {.inner = inner});
    double worst = 0;
    for (int i = 0; i < 4; ++i) worst = std::max(worst, residual(solutions.member(i), b, shifts[i]));
    expect_true(report, worst);
    if (inner == InnerPrecision::full) {
      EXPECT_LE(report.iterations, 1.1 * solve_normal(x, m, b, {.inner = inner}).iterations);
    }
  }
  expect_error("iteration limit after 3", [&] { solve_shifted(solutions, m, shifts, b, {.max_iterations = 3}); });
  expect_error("each of the 2 shifts", [&] { solve_shifted(solutions, m, {0, 1}, b); });
  expect_error("the shift -1", [&] { solve_shifted(x, m, {-1}, b); });
  set_zero(b);
  EXPECT_EQ(solve_shifted(solutions, m, shifts, b).iterations, 0);
  EXPECT_EQ(norm2(solutions), 0);
}

TEST_F(Solver, TakesAUsersOperatorAndAVaryingPreconditioner) {
  const Wrapped<double> own([&](auto& out, const auto& in, Adjoint adjoint) { m.apply(out, in, adjoint); });
  const SolverReport plain = solve(x, own, b, {.method = Method::gcr});
  expect_true(plain, residual(x, b));
  const CloverDirac<float> single(u, m.parameters());
  const Wrapped<float> roughly(
      [&](auto& out, const auto& in, Adjoint) { solve(out, single, in, {.tolerance = 0.05}); });
  const SolverReport report = solve(x, m, b, {.method = Method::gcr, .preconditioner = &roughly});
  expect_true(report, residual(x, b));
  EXPECT_LT(2 * report.iterations, plain.iterations);
}

TEST_F(Solver, TurnsToHigherPrecisionIfTheLowerIsUseless) {
  struct Misleading : Wrapped<double> {
    using Wrapped::Wrapped;
    Wrapped<float> zero{[](auto& out, const auto&, Adjoint) { set_zero(out); }};
    [[nodiscard]] const LinearOperator<float>* in_single() const override { return &zero; }
  };
  const Misleading own([&](auto& out, const auto& in, Adjoint adjoint) { m.apply(out, in, adjoint); });
  const SolverReport report = solve(x, own, b);
  expect_true(report, residual(x, b));
  for (const Method method : {Method::cg, Method::bicgstab, Method::gcr}) {
    const int seen_after = method == Method::cg && world().size() == 1 ? 2 : 1;  // the host is a step ahead
    expect_error("broke down after " + std::to_string(seen_after) + " iterations at residual 1.000e+00",
                 [&] { solve(x, own, b, {.method = method, .inner = InnerPrecision::single}); });
  }
}

TEST_F(Solver, AGuessSavesIterations) {
  MomentumField<double> p(lattice);
  draw_gaussian(p, 1);
  SolutionHistory<double> linear(4);
  SolutionHistory<double> normal(4);
  const int from_zero = solve(x, m, b).iterations;
  EXPECT_EQ(solve(x, m, b, {.start = Start::guess}).iterations, 0);
  for (int step = 0; step < 6; ++step) {
    update_links(u, 0.002, p);
    linear.guess(x, m, b);
    EXPECT_LT(residual(x, b), step < 4 ? 1.01 : 1e-8);
    EXPECT_LE(solve(x, m, b, {.start = Start::guess}).iterations, step < 4 ? 1.1 * from_zero : 0.4 * from_zero);
    linear.add(x);
    normal.guess_normal(x, m, b);
    EXPECT_LT(residual(x, b, 0), step < 4 ? 1.01 : 1e-7);
    solve_normal(x, m, b, {.start = Start::guess});
    normal.add(x);
  }
  linear.clear();
  solve(x, m, b);
  linear.add(x);
  linear.add(x);  // dependent solutions do no harm
  linear.guess(x, m, b);
  EXPECT_LE(residual(x, b), 1e-10);
}

TEST_F(Solver, NearlyEqualSolutionsKeepTheirDigitsInAGuess) {
  SolutionHistory<double> history(4);
  for (int k = 0; k < 4; ++k) {
    solve_normal(x, m, b, {.tolerance = 1e-14});
    axpby(x, 1e-12, noise_spinor(lattice, Parity::odd, 10 + k), 1);
    history.add(x);
  }
  history.guess_normal(x, m, b);
  EXPECT_LT(residual(x, b, 0), 1e-11);
}

TEST_F(Solver, DropsAGuessOfAnotherScaleAndRefusesAnOverflow) {
  auto tiny = b;
  axpby(tiny, 1e-200, b, 0);
  solve(x, m, tiny, {.start = Start::guess});
  axpby(x, 1e200, x, 0);
  EXPECT_LE(residual(x, b), 1.001e-10);
  axpby(b, 1.7e308, b, 0);
  expect_error("beyond the range", [&] { solve_normal(x, m, b); });
}

TEST_F(Solver, NoticesAStallJustAboveTheTolerance) {
  for (int k = 0; k < 12; ++k) {
    const double tolerance = 3e-17 * std::pow(1.3, k);
    try {
      EXPECT_LE(solve(x, m, b, {.tolerance = tolerance, .max_iterations = 1000}).residual, tolerance);
    } catch (const Error& error) {
      EXPECT_PRED_FORMAT2(testing::IsSubstring, "stalled", error.what());
    }
  }
}

TEST_F(Solver, RepeatsBitForBitAndKeepsItsSource) {
  for (const Method method : {Method::cg, Method::bicgstab, Method::gcr}) {
    solve(x, m, b, {.method = method});
    const Global first = gather(x);
    solve(x, m, x, {.method = method});
    solve(x, m, b, {.method = method});
    EXPECT_TRUE(gather(x) == first);
  }
  EXPECT_EQ(distance(b, noise_spinor(lattice, Parity::odd)), 0);
}

TEST_F(Solver, FailuresGiveTheResidualAndKeepTheOutput) {
  const Global before = gather(x);
  for (SolverOptions options : all_solvers()) {
    SCOPED_TRACE(name_of(options));
    options.tolerance = 1e-30;
    expect_error("stalled", [&] { solve(x, m, b, options); });
    options.max_iterations = 3;
    expect_error("iteration limit after 3 iterations at residual", [&] { solve_normal(x, m, b, options); });
  }
  expect_error("tolerance nan", [&] { solve(x, m, b, {.tolerance = NAN}); });
  expect_error("max_iterations is 0", [&] { solve(x, m, b, {.max_iterations = 0}); });
  expect_error("differ in parity", [&] { solve(x, m, noise_spinor(lattice)); });
  expect_error("not finite", [&] { axpby(b, NAN, x, 1); });
  detail::combine(b, {{NAN, b}});
  expect_error("the source holds a NaN", [&] { solve(x, m, b); });
  expect_error("the initial guess holds a NaN", [&] { solve(b, m, x, {.start = Start::guess}); });
  EXPECT_TRUE(gather(x) == before);
}

TEST(SolveDirac, MeetsTheToleranceOfTheFullSystemInEveryScheme) {
  const Lattice lattice = small_lattice();
  const auto u = noise_links(lattice);
  const CloverDirac full(u, twisted_quarks);
  SpinorField<double> x(lattice);
  SpinorField<double> mx(lattice);
  for (const Parity parity : {Parity::both, Parity::even, Parity::odd}) {
    SpinorField<double> b(lattice);
    b.part(parity) = noise_spinor(lattice, parity);
    for (const auto& [scheme, parameters] : in_all_schemes(twisted_quarks)) {
      const SolverReport report =
          solve_dirac(x, CloverDirac(u, parameters), b, {.method = static_cast<Method>(parity)});
      full.apply(mx, x);
      EXPECT_LE(report.residual, 1e-10) << scheme;
      EXPECT_NEAR(distance(mx, b) / report.residual, 1, 1e-3) << scheme;
    }
  }
}

TEST(PlainDirac, MatchesTheReference) {
  const Lattice lattice = make_lattice();
  SpinorField<double> out(lattice);
  scatter(out, PlainDirac(noise_links(lattice), twisted_quarks)(noise(2, 12 * lattice.volume())));
  expect_reference("twisted+theta/apply/none", out);
}

TEST(SolveDirac, MultigridReportsTheResidualOfAnIndependentOperator) {
  const Lattice lattice = small_lattice();
  const CloverDirac m(noise_links(lattice), with_scheme(twisted_quarks, EvenOdd::symmetric));
  Multigrid multigrid(m, {.blocks = {{2, 2, 2, 2}}, .vectors = {4}, .setup_rounds = 0});
  expect_true_residuals(m, noise_spinor(lattice), {{.multigrid = &multigrid}});
}

TEST(SolveDirac, SurvivesUnitLinksAndTrivialSources) { expect_trivial_sources(small_lattice(), all_solvers()); }

TEST(SolveDirac, KeepsLinksOutsideSu3Uncompressed) {
  const Lattice lattice = small_lattice();
  auto u = noise_links(lattice);
  DiracParameters unchecked = with_scheme(twisted_quarks, EvenOdd::asymmetric);
  unchecked.link_check = LinkCheck::none;
  const CloverDirac m(u, unchecked);
  const auto b = noise_spinor(lattice);
  auto x = b;
  const SolverOptions options{.inner = InnerPrecision::fixed16};
  const int iterations = solve_dirac(x, m, b, options).iterations;
  Global links = gather(u);
  for (auto& z : links) z = -z;
  scatter(u, links);
  EXPECT_LE(solve_dirac(x, m, b, options).iterations, iterations + 2);
  EXPECT_EQ(m.in_fixed16(), nullptr);
}

}  // namespace

std::vector<SolverOptions> all_solvers(Multigrid* multigrid) {
  std::vector<SolverOptions> all;
  for (const InnerPrecision inner : {InnerPrecision::fixed16, InnerPrecision::single, InnerPrecision::full}) {
    for (const Method method : {Method::cg, Method::bicgstab, Method::gcr})
      all.push_back({.method = method, .inner = inner});
    if (multigrid != nullptr) all.push_back({.inner = inner, .multigrid = multigrid});
  }
  return all;
}

std::string name_of(const SolverOptions& options) {
  return (options.multigrid != nullptr ? "multigrid" : "method " + std::to_string(static_cast<int>(options.method))) +
         ", inner " + std::to_string(static_cast<int>(options.inner));
}

void expect_true_residuals(const CloverDirac<double>& m, const SpinorField<double>& b,
                           const std::vector<SolverOptions>& solvers) {
  const PlainDirac plain(m.links(), m.parameters());
  auto x = b;
  for (const SolverOptions& options : solvers) {
    SCOPED_TRACE(name_of(options));
    const SolverReport report = solve_dirac(x, m, b, options);
    expect_true(report, distance(plain(gather(x)), gather(b)));
  }
}

void expect_true_shifted_residuals(const GaugeField<double>& u, const DiracParameters& quarks) {
  const std::vector shifts{0.5, 0.0, 30.0, 0.01};
  const CloverDirac m(u, with_scheme(quarks, EvenOdd::none));
  const PlainDirac plain(u, quarks);
  const auto b = noise_spinor(u.lattice());
  SpinorField<double> solutions(u.lattice(), {.batch = 4});
  for (const SolverOptions& options : all_solvers()) {
    if (options.method != Method::cg) continue;
    SCOPED_TRACE(name_of(options));
    const SolverReport report = solve_shifted(solutions, m, shifts, b, options);
    double worst = 0;
    for (int i = 0; i < 4; ++i) {
      const Global x = gather(solutions.member(i));
      Global ax = plain(plain(x), Adjoint::yes);
      for (std::size_t k = 0; k < x.size(); ++k) ax[k] += shifts[i] * x[k];
      worst = std::max(worst, distance(ax, gather(b)));
    }
    expect_true(report, worst);
  }
}

void expect_trivial_sources(const Lattice& lattice, const std::vector<SolverOptions>& solvers) {
  SpinorField<double> b(lattice);
  scatter(b, Global(12 * lattice.volume(), 1));
  auto x = b;
  auto spoilt = b;
  spoil_on_last_rank(spoilt, NAN);
  const GaugeField<double> unit(lattice, {LinkFormat::reals8});
  for (const auto& [scheme, parameters] : in_all_schemes({.kappa = 0.1, .csw = 1, .theta = periodic})) {
    const CloverDirac m(unit, parameters);
    for (const SolverOptions& options : solvers) {
      SCOPED_TRACE(scheme + ' ' + name_of(options));
      solve_dirac(x, m, b, options);
      EXPECT_LT(distance(gather(x), Global(12 * lattice.volume(), 5)), 1e-9);
      EXPECT_EQ(solve_dirac(x, m, SpinorField<double>(lattice), options).iterations, 0);
      EXPECT_EQ(norm2(x), 0);
      expect_error("the source holds a NaN", [&] { solve_dirac(x, m, spoilt, options); });
    }
  }
}

}  // namespace trefoil::test
