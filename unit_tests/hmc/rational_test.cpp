#include "hmc/rational.hpp"

#include <algorithm>

#include "support/support.hpp"

namespace trefoil::test {
namespace {

using detail::approximate_power;
using detail::Rational;
using detail::ShiftRatio;

double worst_error(const Rational& r, const ShiftRatio& w, double power, const SpectralRange& range) {
  double worst = 0;
  for (int k = 0; k <= 997; ++k) {
    const double z = range.least * std::pow(range.largest / range.least, k / 997.0);
    worst = std::max(worst, std::abs(r(z) / std::pow(w(z), power) - 1));
  }
  return worst;
}

TEST(Rational, ReachesItsAccuracyForEveryFactorOnAnyRange) {
  if (world().size() > 1) GTEST_SKIP() << "it is the same on every rank grid";
  for (const SpectralRange range : {SpectralRange{0.9, 1.0}, {1e-2, 4.0}, {3e-7, 2.5}, {1e-9, 900.0}}) {
    for (const ShiftRatio w : {ShiftRatio{}, {0, 1e-4}, {1e-4, 0.02}, {0.02, 0.0201}, {0.02}}) {
      // Those of the action and the heatbath, for one, three and eight pseudofermions.
      for (const double power : {-1.0 / 2, 1.0 / 4, -1.0 / 6, 1.0 / 12, -1.0 / 16, 1.0 / 32}) {
        const Rational r = approximate_power(w, power, range);
        EXPECT_LE(worst_error(r, w, power, range), detail::rational_accuracy)
            << range.least << ' ' << w.light << ' ' << power;
        EXPECT_GE(r.shifts.front(), w.light);
        EXPECT_LE(r.shifts.back(), w.heavy.value_or(INFINITY));
        EXPECT_TRUE(power > 0 || std::ranges::min(r.residues) > 0);
      }
    }
  }
  expect_error("at most 12 decades", [] { approximate_power({}, -0.5, {1e-13, 1}); });
}

TEST(Rational, HasFewerPolesForLessAccuracyOrBetweenShifts) {
  const SpectralRange range{1e-5, 2};
  const std::size_t poles = approximate_power({}, -0.5, range).shifts.size();
  const Rational cheap = approximate_power({}, -0.5, range, 1e-4);
  EXPECT_LE(worst_error(cheap, {}, -0.5, range), 1e-4);
  EXPECT_LT(cheap.shifts.size(), poles / 2);
  EXPECT_LT(approximate_power({1e-3, 1e-2}, -0.5, range).shifts.size(), poles / 2);
}

TEST(Rational, AFitNeedsFewerPolesAndIsBestWhereTheModesAre) {
  const SpectralRange range{1e-4, 3};
  for (const ShiftRatio w : {ShiftRatio{}, {0, 0.03}, {0.03}}) {
    for (const double power : {-1.0 / 2, -1.0 / 6}) {
      for (const double accuracy : {3e-5, 1e-7}) {
        const Rational r = detail::fit_power(w, power, range, accuracy);
        EXPECT_LE(r.shifts.size() + (w.light == 0 ? 1 : 0), approximate_power(w, power, range, accuracy).shifts.size());
        EXPECT_LT(worst_error(r, w, power, {0.3, 3}), 3 * accuracy);
        EXPECT_LT(worst_error(r, w, power, range), 0.05);
        EXPECT_TRUE(std::ranges::is_sorted(r.shifts));
        EXPECT_GT(std::ranges::min(r.residues), 0);
      }
    }
  }
  for (const SpectralRange odd : {SpectralRange{0.9, 1.0}, {1e-11, 9.0}}) {
    for (const ShiftRatio w : {ShiftRatio{}, {0, 1e-4}, {0.02, 0.0201}}) {
      for (const double accuracy : {0.1, 2e-10})
        EXPECT_LT(worst_error(detail::fit_power(w, -0.5, odd, accuracy), w, -0.5, odd), 0.11);
    }
  }
}

}  // namespace
}  // namespace trefoil::test
