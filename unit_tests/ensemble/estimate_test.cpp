#include "trefoil/ensemble/estimate.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <string>
#include <vector>

namespace trefoil::test {
namespace {

/// A settled chain of mean 0 and variance 1, with that integrated autocorrelation time.
std::vector<double> autoregressive(int length, double tau, int seed) {
  std::mt19937_64 random(seed);
  std::normal_distribution<double> gaussian;
  const double memory = (2 * tau - 1) / (2 * tau + 1);
  std::vector<double> values{gaussian(random)};
  while (std::ssize(values) < length) {
    values.push_back(memory * values.back() + std::sqrt(1 - memory * memory) * gaussian(random));
  }
  return values;
}

TEST(Estimate, OfALongChainCoversTheTrueMean) {
  for (const double tau : {0.5, 5.0}) {
    int given = 0;
    double squared_pulls = 0;
    for (int seed = 0; seed < 400; ++seed) {
      const Estimate found = estimate_mean(autoregressive(static_cast<int>(400 * tau), tau, seed));
      if (!found.why_no_error.empty()) continue;
      ++given;
      squared_pulls += std::pow(found.mean / found.error, 2);
    }
    EXPECT_GE(given, 395);
    EXPECT_NEAR(squared_pulls / given, 1, 0.25);
  }
}

TEST(Estimate, OfAReweightedFunctionCoversItsTrueValue) {
  double squared_pulls = 0;
  constexpr int chains = 200;
  for (int seed = 0; seed < chains; ++seed) {
    const std::vector<double> a = autoregressive(2000, 3, seed);
    const std::vector<double> b = autoregressive(2000, 1, chains + seed);
    std::vector<std::vector<double>> rows;
    std::vector<double> weights;  // they move the mean of a to 0.3
    for (std::size_t i = 0; i < a.size(); ++i) {
      rows.push_back({4 + a[i], 2 + 0.2 * a[i] + 0.3 * b[i]});
      weights.push_back(std::exp(0.3 * a[i]));
    }
    const Estimate found = estimate_function(
        rows, [](auto means) { return std::log(means[0] / means[1]); }, weights);
    squared_pulls += std::isnan(found.error) ? 1 : std::pow((found.mean - std::log(4.3 / 2.06)) / found.error, 2);
  }
  EXPECT_NEAR(squared_pulls / chains, 1, 0.3);
}

TEST(Estimate, HasNoErrorIfAFewWeightsDominateOrHideASlowChain) {
  const auto reason = [](double tau, double spread) {
    std::vector<std::vector<double>> rows;
    for (const double x : autoregressive(1000, tau, 1)) rows.push_back({x});
    std::vector<double> weights = autoregressive(1000, 0.6, 2);
    for (double& weight : weights) weight = std::exp(spread * weight);
    return estimate_function(
               rows, [](auto means) { return means[0]; }, weights)
        .why_no_error;
  };
  EXPECT_EQ(reason(2, 1), "");
  EXPECT_NE(reason(2, 5).find("uneven"), std::string::npos);
  EXPECT_NE(reason(100, 1), "");
}

TEST(Estimate, OfAChainOfTenAutocorrelationTimesHasNoError) {
  int given = 0;
  for (int seed = 0; seed < 400; ++seed)
    given += std::isnan(estimate_mean(autoregressive(200, 20, seed)).error) ? 0 : 1;
  EXPECT_LE(given, 20);
}

TEST(Estimate, SaysWhyThereIsNoError) {
  const auto expect_reason = [](const std::vector<double>& values, const char* reason) {
    const Estimate found = estimate_mean(values);
    EXPECT_TRUE(std::isnan(found.error) && std::isnan(found.tau));
    EXPECT_NE(found.why_no_error.find(reason), std::string::npos) << found.why_no_error;
  };
  expect_reason({}, "too short");
  expect_reason(autoregressive(49, 0.5, 1), "too short");
  expect_reason(std::vector(100, 0.6), "never changed");
  std::vector<double> thermalising = autoregressive(1000, 1, 1);
  for (int n = 0; n < 1000; ++n) thermalising[n] += 8 * std::exp(-n / 15.0);
  expect_reason(thermalising, "is still drifting");

  const std::vector<double> settled = autoregressive(1000, 1, 2);
  EXPECT_EQ(estimate_mean(settled).why_no_error, "");
  EXPECT_NE(estimate_mean(settled, thermalising).why_no_error.find("early plaquettes"), std::string::npos);
}

}  // namespace
}  // namespace trefoil::test
