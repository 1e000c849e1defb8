#include "support/support.hpp"

namespace trefoil::test {
namespace {

GaugeField<double> long_links(int slices) {
  Coordinates extents{2, 2, 2, slices};
  for (int mu = 0; mu < 3; ++mu) extents[mu] *= grid()[mu];
  return noise_links(make_lattice(extents));
}

SpinorField<double> point_at_origin(const Lattice& lattice) {
  SpinorField<double> b(lattice);
  set_point_source(b, {0, 0, 0, 0});
  return b;
}

/// The sum of (1 - M)^k b, which has no cancellations that would spoil a small slice.
SpinorField<double> hopping_expansion(const CloverDirac<double>& m, const SpinorField<double>& b) {
  SpinorField<double> term = b;
  SpinorField<double> sum = b;
  for (int order = 0; order < 100; ++order) {
    axpby(term, -1, applied(m, term), 1);
    axpby(sum, 1, term, 1);
  }
  return sum;
}

double worst_slice_error(SpinorField<double> x, const SpinorField<double>& exact) {
  axpby(x, -1, exact, 1);
  const std::vector<double> errors = time_slice_norm2(x);
  const std::vector<double> sizes = time_slice_norm2(exact);
  double worst = 0;
  for (std::size_t t = 0; t < sizes.size(); ++t) worst = std::max(worst, std::sqrt(errors[t] / sizes[t]));
  return worst;
}

constexpr DiracParameters heavy_quarks{.kappa = 0.05, .csw = 1.2};

TEST(EverySlice, OfAHeavyPropagatorIsRight) {
  const GaugeField<double> u = long_links(48);
  const SpinorField<double> b = point_at_origin(u.lattice());
  const SpinorField<double> exact = hopping_expansion(CloverDirac(u, heavy_quarks), b);
  ASSERT_LT(time_slice_norm2(exact)[24], 1e-36);
  SpinorField<double> x(u.lattice());
  for (const auto& [method, form] : {std::pair{Method::cg, EvenOdd::asymmetric},
                                     {Method::bicgstab, EvenOdd::symmetric},
                                     {Method::gcr, EvenOdd::none}}) {
    const CloverDirac m(u, with_scheme(heavy_quarks, form));
    EXPECT_LE(solve_dirac(x, m, b, {.method = method}).residual, 1e-10);
    EXPECT_LT(worst_slice_error(x, exact), 1e-8);
  }
  const CloverDirac m(u, heavy_quarks);
  solve(x, m, b);
  EXPECT_LT(worst_slice_error(x, exact), 1e-8);
  solve(x, m, b, {.stop = Stop::whole_lattice});
  EXPECT_GT(worst_slice_error(x, exact), 1e-2);
}

TEST(EverySlice, CostsNothingForARandomSource) {
  const CloverDirac m(noise_links(small_lattice()), twisted_quarks);
  const SpinorField<double> b = noise_spinor(m.links().lattice());
  SpinorField<double> x = b;
  SpinorField<double> y = b;
  EXPECT_EQ(solve(x, m, b).iterations, solve(y, m, b, {.stop = Stop::whole_lattice}).iterations);
  EXPECT_EQ(distance(x, y), 0);
}

TEST(EverySlice, ThatCannotBeReachedIsAnError) {
  const GaugeField<double> u = long_links(48);
  const SpinorField<double> b = point_at_origin(u.lattice());
  SpinorField<double> x(u.lattice());
  const CloverDirac m(u, heavy_quarks);
  const int for_the_whole = solve_dirac(x, m, b, {.stop = Stop::whole_lattice}).iterations;
  expect_error("time slice", [&] { solve_dirac(x, m, b, {.max_iterations = for_the_whole + 2}); });
  expect_error("too small for its precision", [&] { solve_dirac(x, CloverDirac(u, {.kappa = 1e-8}), b); });
}

}  // namespace
}  // namespace trefoil::test
