// Action terms and integrators on noise links of 4,6,8,12.
#include "support/any_size.hpp"

namespace trefoil::test {
namespace {

TEST(DISABLED_FullSize, ActionTermsAreIndependentInAnyOrder) {
  if (world().size() > 1) GTEST_SKIP() << "needs one rank";
  expect_independent_terms(make_lattice());
}

TEST(DISABLED_FullSize, AHasenbuschSplitCountsTheDeterminantOnce) {
  if (world().size() > 1) GTEST_SKIP() << "needs one rank";
  expect_one_determinant(make_lattice());
}

TEST(DISABLED_FullSize, IntegratorsHaveTheirOrderAndAreReversible) {
  if (world().size() > 1) GTEST_SKIP() << "needs one rank";
  expect_integrator_orders(make_lattice());
  expect_reversible_integrators(make_lattice());
}

}  // namespace
}  // namespace trefoil::test
