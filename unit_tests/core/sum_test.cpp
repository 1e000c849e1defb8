#include <algorithm>
#include <random>

#include "core/binned_sum.hpp"
#include "core/collective.hpp"
#include "support/support.hpp"

namespace trefoil::test {
namespace {

using detail::BinnedSum;

/// Splits the terms at random places, as the trees of different MPI libraries and placements do.
BinnedSum in_any_grouping(std::span<const double> terms, std::mt19937& random) {
  if (terms.size() == 1) return BinnedSum(terms[0]);
  const std::size_t cut = 1 + random() % (terms.size() - 1);
  BinnedSum sum = in_any_grouping(terms.first(cut), random);
  return sum += in_any_grouping(terms.subspan(cut), random);
}

double binned_sum(std::vector<double> terms, int seed = 0) {
  std::mt19937 random(seed);
  std::shuffle(terms.begin(), terms.end(), random);
  return in_any_grouping(terms, random).value();
}

/// Of both signs, and spread over that many binary orders above 2^lowest.
std::vector<double> spread_terms(int stream, int count, int lowest, int orders) {
  std::vector<double> terms;
  for (const std::complex<double>& z : noise(stream, count)) {
    terms.push_back(std::ldexp(z.real(), lowest + static_cast<int>(orders * std::abs(z.imag()))));
  }
  return terms;
}

TEST(BinnedSum, IsAccurateAndTheSameInAnyOrder) {
  for (const int lowest : {-1060, -300, -20, 700}) {
    for (const int orders : {1, 45, 250}) {
      const std::vector<double> terms = spread_terms(orders, 100, lowest, orders);
      long double exact = 0;
      long double size = 0;
      for (const double term : terms) {
        exact += term;
        size += std::abs(term);
      }
      const double sum = binned_sum(terms);
      EXPECT_LE(std::abs(sum - exact), 3e-16 * size);
      for (int seed = 1; seed < 20; ++seed) EXPECT_EQ(binned_sum(terms, seed), sum);
    }
  }
  EXPECT_EQ(binned_sum({1e20, 3, -1e20, 0}), 3);
}

TEST(BinnedSum, KeepsWhatIsNotFinite) {
  EXPECT_EQ(binned_sum({1, HUGE_VAL, -1e308}), HUGE_VAL);
  EXPECT_EQ(binned_sum({-1e308, -1e308, 0}), -HUGE_VAL);
  EXPECT_TRUE(std::isnan(binned_sum({HUGE_VAL, 1, -HUGE_VAL})));
  EXPECT_TRUE(std::isnan(binned_sum({NAN, 1, 2})));
}

TEST(SumOverRanks, DoesNotDependOnWhichRankHasWhichTerm) {
  const int ranks = world().size();
  for (int stream = 0; stream < 20; ++stream) {
    const std::vector<double> terms = spread_terms(stream, ranks, 0, 8);
    std::vector<double> sums(ranks);
    for (int shift = 0; shift < ranks; ++shift) sums[shift] = terms[(world().rank() + shift) % ranks];
    detail::sum_over_ranks(world(), sums);
    EXPECT_EQ(sums, std::vector(ranks, sums[0]));
    EXPECT_NEAR(sums[0], binned_sum(terms), 1e-13);
  }
}

}  // namespace
}  // namespace trefoil::test
