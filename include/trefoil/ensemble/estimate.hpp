/// \file
/// The mean of a Markov chain's measurements, and its error where the chain can give one. Nothing here is collective.
#pragma once

#include <functional>
#include <limits>
#include <span>
#include <string>
#include <vector>

namespace trefoil {

/// A mean and its statistical error. A NaN stands for a number that the values cannot give.
struct Estimate {
  double mean = std::numeric_limits<double>::quiet_NaN();   ///< of all n values
  double error = std::numeric_limits<double>::quiet_NaN();  ///< sqrt(2 tau variance / n)
  /// The integrated autocorrelation time, which is 1/2 for independent values.
  double tau = std::numeric_limits<double>::quiet_NaN();
  std::string why_no_error{};  ///< empty if there is an error
};

/// The mean of consecutive measurements. Their autocorrelation is summed up to six times tau, after Madras and Sokal.
///
/// There is no error if there are fewer than 50 values or fewer than 50 tau, if all are the same, or if they drift:
/// if their first tenth or their first half lies more than four standard errors from their later half.
Estimate estimate_mean(std::span<const double> values);

/// The same, but the chain's plaquettes decide whether it drifts. They show a drift that noisier values would hide.
Estimate estimate_mean(std::span<const double> values, std::span<const double> plaquettes);

/// A function of the means of several numbers, such as a mass from a correlator.
using FunctionOfMeans = std::function<double(std::span<const double> means)>;

/// The Gamma method. Each row holds the numbers of one measurement, and the function is linearised about their means.
/// With `weights`, one for each row, the means are reweighted. There is no error either if a few weights outweigh the
/// rest, or if the `plaquettes` drift.
Estimate estimate_function(const std::vector<std::vector<double>>& rows, const FunctionOfMeans& function,
                           std::span<const double> weights = {}, std::span<const double> plaquettes = {});

}  // namespace trefoil
