// The command's tests compare signs with dense determinants.
#include "measure/gaps.hpp"
#include "support/support.hpp"

namespace trefoil::test {
namespace {

using detail::gaps_show_positive_determinant;

TEST(Gaps, ShowThatHeavyQuarksHaveAPositiveDeterminant) {
  for (const BoundaryKind kind : {BoundaryKind::periodic, BoundaryKind::open}) {
    const auto u = noise_links(small_lattice({kind}));
    EXPECT_TRUE(gaps_show_positive_determinant(CloverDirac(u, {.kappa = 0.11, .csw = 1.5})));
    EXPECT_TRUE(gaps_show_positive_determinant(CloverDirac(u, {.kappa = 0.1, .csw = 1, .mu = 0.1, .epsilon = 0.2})));
  }
}

TEST(Gaps, ShowNothingAtOrBeyondACrossing) {
  const GaugeField<double> u(small_lattice());
  for (const double kappa : {0.125, 0.1251, 0.13, 0.16}) {  // 12 modes of free quarks pass zero at 1/8
    EXPECT_FALSE(gaps_show_positive_determinant(CloverDirac(u, {.kappa = kappa, .theta = periodic}))) << kappa;
  }
  EXPECT_TRUE(gaps_show_positive_determinant(CloverDirac(u, {.kappa = 0.1249, .theta = periodic})));
}

TEST(Gaps, ShowNothingIfTheSiteTermIsNotPositive) {
  EXPECT_FALSE(gaps_show_positive_determinant(CloverDirac(noise_links(small_lattice()), {.kappa = 0.01, .csw = 300})));
}

}  // namespace
}  // namespace trefoil::test
