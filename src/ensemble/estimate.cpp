#include "trefoil/ensemble/estimate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "trefoil/core/error.hpp"

namespace trefoil {
namespace {

/// From fewer values, or fewer autocorrelation times, tau comes out too small, and the error with it.
constexpr int least_length = 50;

/// NaN if there are none.
double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

struct Fluctuations {
  double variance;
  double tau;

  /// Of the mean of n consecutive values.
  [[nodiscard]] double squared_error(std::size_t n) const {
    return variance * std::min(1.0, 2 * tau / static_cast<double>(n));
  }
};

/// Sums the autocorrelation up to six times tau, after Madras and Sokal.
Fluctuations fluctuations_of(std::span<const double> series) {
  const double mean = mean_of(series);
  std::vector<double> values(series.begin(), series.end());
  for (double& value : values) value -= mean;
  const auto n = static_cast<double>(values.size());
  const auto covariance = [&](int lag) {
    return std::inner_product(values.begin() + lag, values.end(), values.begin(), 0.0) / (n - lag);
  };
  const double variance = covariance(0);
  double tau = 0.5;
  int window = 0;
  while (variance > 0 && window < 6 * tau && window + 1 < n / 4) tau += covariance(++window) / variance;
  return {variance, std::max(tau, 0.5) * (1 + (2 * window + 1) / n)};  // the factor undoes the subtracted mean's bias
}

/// Geweke's test. The fluctuations come from the later half alone, since a drift would inflate those of the whole.
bool drifts(std::span<const double> values) {
  if (values.size() < least_length) return false;
  const std::span later = values.last(values.size() / 2);
  const Fluctuations noise = fluctuations_of(later);
  const auto differs = [&](std::span<const double> early) {
    const double error = std::sqrt(noise.squared_error(early.size()) + noise.squared_error(later.size()));
    return std::abs(mean_of(early) - mean_of(later)) > 4 * error;
  };
  return differs(values.first(values.size() / 10)) || differs(values.first(values.size() / 2));
}

/// `witness` is the series that decides whether the chain drifts, and `name` is what a message calls it.
Estimate estimate_with(std::span<const double> values, std::span<const double> witness, const char* name) {
  const double mean = mean_of(values);
  const auto without_error = [&](const std::string& reason) { return Estimate{.mean = mean, .why_no_error = reason}; };
  const std::size_t n = values.size();
  if (n < least_length) {
    return without_error(fmt::format("the run is too short: an error needs {} values, and it has {}", least_length, n));
  }
  if (std::all_of(values.begin(), values.end(), [&](double value) { return value == values[0]; })) {
    return without_error("the value never changed, so the chain does not move");
  }
  if (drifts(witness)) {
    return without_error(fmt::format("the run is still drifting: its early {} differ from its later ones", name));
  }
  const Fluctuations noise = fluctuations_of(values);
  if (!(static_cast<double>(n) >= least_length * noise.tau)) {
    return without_error(
        fmt::format("the run is too short or still drifting: it has {} values, and an error needs {} "
                    "times their autocorrelation time, which is {:.3g} or more",
                    n, least_length, noise.tau));
  }
  return {mean, std::sqrt(noise.squared_error(n)), noise.tau};
}

}  // namespace

Estimate estimate_mean(std::span<const double> values) { return estimate_with(values, values, "values"); }

Estimate estimate_mean(std::span<const double> values, std::span<const double> plaquettes) {
  return estimate_with(values, plaquettes, "plaquettes");
}

Estimate estimate_function(const std::vector<std::vector<double>>& rows, const FunctionOfMeans& function,
                           std::span<const double> weights, std::span<const double> plaquettes) {
  if (rows.empty()) return {.why_no_error = "nothing has been measured yet"};
  const auto is_ragged = [&](const std::vector<double>& row) { return row.size() != rows[0].size(); };
  if (std::ranges::any_of(rows, is_ragged) || (!weights.empty() && weights.size() != rows.size())) {
    throw Error("estimate_function: the rows must have one length, and there must be a weight for each");
  }
  const double mean_weight = weights.empty() ? 1 : mean_of(weights);
  if (!(std::abs(mean_weight) > 0)) return {.why_no_error = "the weights add to zero"};
  const auto share = [&](std::size_t i) { return weights.empty() ? 1 : weights[i] / mean_weight; };
  std::vector<double> means(rows[0].size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t k = 0; k < means.size(); ++k) means[k] += share(i) * rows[i][k] / static_cast<double>(rows.size());
  }
  const double value = function(means);
  if (!std::isfinite(value)) return {.why_no_error = "the means do not give it"};

  double squared_shares = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) squared_shares += share(i) * share(i);
  const double effective = static_cast<double>(rows.size() * rows.size()) / squared_shares;
  if (rows.size() >= least_length && effective < least_length) {
    return {
        .mean = value,
        .why_no_error = fmt::format("the weights are so uneven that {} values count as {:.3g}, and an error needs {}",
                                    rows.size(), effective, least_length)};
  }

  constexpr double step = 1e-4;
  const auto towards = [&](const std::vector<double>& row, double by) {
    std::vector<double> moved = means;
    for (std::size_t k = 0; k < means.size(); ++k) moved[k] += by * (row[k] - means[k]);
    return function(moved);
  };
  std::vector<double> linear;
  linear.reserve(rows.size());
  for (const std::vector<double>& row : rows)
    linear.push_back(value + (towards(row, step) - towards(row, -step)) / (2 * step));
  Estimate estimate = drifts(plaquettes) ? estimate_mean(linear, plaquettes) : estimate_mean(linear);
  // The noise of the weights would hide that the chain is too short, so it must pass without them first.
  if (!weights.empty() && estimate.why_no_error.empty()) {
    for (std::size_t i = 0; i < rows.size(); ++i) linear[i] = value + share(i) * (linear[i] - value);
    estimate = estimate_mean(linear);
  }
  estimate.mean = value;
  return estimate;
}

}  // namespace trefoil
