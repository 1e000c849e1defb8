// The command's tests compare with dense linear algebra.
#include <algorithm>
#include <numbers>

#include "lattice/rank_grid.hpp"
#include "solver/eigenpairs.hpp"
#include "support/support.hpp"

namespace trefoil::test {
namespace {

TEST(Eigenpairs, OfFreeQuarksComeWithTheirMultiplicity) {
  const Lattice lattice = small_lattice();
  constexpr double kappa = 0.11;
  std::vector<double> expected;
  for (std::int64_t site = 0; site < lattice.volume(); ++site) {
    const Coordinates n = detail::coordinates_of(site, lattice.extents());
    double cosines = 0;
    double sines2 = 0;
    for (int mu = 0; mu < 4; ++mu) {
      const double p = 2 * std::numbers::pi * n[mu] / lattice.extents()[mu];
      cosines += std::cos(p);
      sines2 += std::pow(std::sin(p), 2);
    }
    expected.insert(expected.end(), 12, std::pow(1 - 2 * kappa * cosines, 2) + 4 * kappa * kappa * sines2);
  }
  std::ranges::sort(expected);
  const CloverDirac m(GaugeField<double>(lattice), {.kappa = kappa, .theta = periodic});
  const Eigenpairs pairs = lowest_eigenpairs(m, SpinorField<double>(lattice), {.count = 14});
  for (int i = 0; i < 14; ++i) EXPECT_NEAR(pairs.values[i], expected[i], 1e-12) << i;
  EXPECT_GT(pairs.upper_bound, expected.back());

  Multigrid multigrid(m, {.blocks = {{2, 2, 2, 2}}, .vectors = {4}, .setup_rounds = 1});
  const Eigenpairs davidson =
      detail::eigenpairs_of(m.builtin(), SpinorField<double>(lattice), {.count = 4}, &multigrid);
  for (int i = 0; i < 4; ++i) {
    EXPECT_NEAR(davidson.values[i], expected[i], 1e-12) << i;
    EXPECT_LT(davidson.residuals[i], 1e-8 * expected[i]) << i;
    EXPECT_NEAR(std::abs(inner_product(davidson.vectors.member(0), davidson.vectors.member(i))), i == 0 ? 1 : 0, 1e-12);
  }
}

TEST(Eigenpairs, AreFoundByLanczosWhereMultigridFails) {
  if (world().size() > 1) GTEST_SKIP() << "thousands of iterations are slow on more ranks than cores";
  GaugeField<double> u(make_lattice({4, 4, 4, 4}));
  draw_links(u, {.width = 2, .seed = 1});
  const CloverDirac beyond_critical(u, {.kappa = 0.35, .mu = 0.01, .even_odd = EvenOdd::asymmetric});
  Multigrid multigrid(beyond_critical, {.blocks = {{2, 2, 2, 2}}, .vectors = {2}, .setup_rounds = 1});
  const auto like = noise_spinor(beyond_critical);
  const Eigenpairs pairs = detail::eigenpairs_of(beyond_critical.builtin(), like, {.tolerance = 1e-3}, &multigrid);
  EXPECT_GT(multigrid.counts().setups, 1);
  EXPECT_NEAR(pairs.values[0], estimate_spectrum(beyond_critical).least, 1e-2 * pairs.values[0]);
}

TEST(Eigenpairs, AreOrthonormalAndHaveTheirTrueResiduals) {
  const auto u = noise_links(small_lattice({BoundaryKind::open}));
  const CloverDirac m(u, {.kappa = 0.14, .csw = 1, .mu = 0.1, .even_odd = EvenOdd::symmetric, .epsilon = 0.2});
  const Eigenpairs pairs = lowest_eigenpairs(m, noise_spinor(m), {.count = 3, .tolerance = 1e-6});
  EXPECT_TRUE(std::ranges::is_sorted(pairs.values));
  for (int i = 0; i < 3; ++i) {
    const auto v = pairs.vectors.member(i);
    auto residual = applied(m, applied(m, v), Adjoint::yes);
    axpby(residual, -pairs.values[i], v, 1);
    EXPECT_NEAR(std::sqrt(norm2(residual)), pairs.residuals[i], 1e-13);
    EXPECT_LT(pairs.residuals[i], 1e-6 * pairs.values[i]);
    EXPECT_NEAR(std::abs(inner_product(pairs.vectors.member(0), v)), i == 0 ? 1 : 0, 1e-12);
  }
  expect_error("must be from 1 to", [&] { lowest_eigenpairs(m, noise_spinor(m), {.count = 0}); });
  expect_error("did not converge in 5 app", [&] { lowest_eigenpairs(m, noise_spinor(m), {.max_applications = 5}); });
}

}  // namespace
}  // namespace trefoil::test
