#include "cli/hmc/summary.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace trefoil::cli {
namespace {

/// NaN if there are none.
double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

struct Estimate {
  double mean;
  double error = NAN;
  double tau = NAN;  ///< the integrated autocorrelation time; 1/2 for independent values
};

/// Sums the autocorrelation up to six times tau, after Madras and Sokal.
Estimate estimate(std::vector<double> values) {
  Estimate result{mean_of(values)};
  if (values.size() < 2) return result;
  for (double& value : values) value -= result.mean;
  const auto n = static_cast<double>(values.size());
  const auto covariance = [&](int lag) {
    return std::inner_product(values.begin() + lag, values.end(), values.begin(), 0.0) / (n - lag);
  };
  const double variance = covariance(0);
  double tau = 0.5;
  int window = 0;
  while (variance > 0 && window < 6 * tau && window + 1 < n / 4) tau += covariance(++window) / variance;
  result.tau = std::max(tau, 0.5) * (1 + (2 * window + 1) / n);  // the bias from the subtracted mean
  result.error = std::sqrt(2 * result.tau * variance / n);
  return result;
}

}  // namespace

Report summarise(const History& history, const Chain& chain, int skipped, const std::vector<std::string>& terms) {
  const Estimate plaquette = estimate(history.column("plaquette", skipped));
  std::vector<double> weights = history.column("delta_h", skipped);
  for (double& weight : weights) weight = std::exp(-weight);
  const Estimate weight = estimate(weights);

  double total = 0;
  for (const auto& part : chain.seconds) total += part.second;
  std::vector<TimeShare> parts;
  parts.reserve(terms.size() + 2);
  for (const std::string& name : terms) {
    parts.push_back({name, mean_of(history.column("force_" + name, skipped)), chain.seconds_of(name) / total});
  }
  for (const char* name : {Chain::shared_force, Chain::rest})
    parts.push_back({name, NAN, chain.seconds_of(name) / total});

  Report report{{"trajectories", chain.trajectory},
                {"averaged", static_cast<int>(weights.size())},
                {"acceptance", mean_of(history.column("accepted", skipped))},
                {"plaquette", plaquette.mean},
                {"plaquette_error", plaquette.error},
                {"plaquette_tau", plaquette.tau},
                {"exp_minus_delta_h", weight.mean},
                {"exp_minus_delta_h_error", weight.error}};
  if (const std::vector<double> left = history.column("reversed_links"); !left.empty()) {
    report.emplace_back("irreversibility", *std::max_element(left.begin(), left.end()));
  }
  report.emplace_back("terms", parts);
  return report;
}

}  // namespace trefoil::cli
