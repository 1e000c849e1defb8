// The mean of a Markov chain's measurements, and its error where the chain can give one.
#pragma once

#include <cmath>
#include <span>
#include <string>

#include "cli/report.hpp"

namespace trefoil::cli {

struct Estimate {
  double mean;
  double error = NAN;
  double tau = NAN;            ///< the integrated autocorrelation time; 1/2 for independent values
  std::string why_no_error{};  ///< empty if there is one
};

/// NaN if there are none.
double mean_of(std::span<const double> values);

/// Whether the first tenth or the first half of the values lies more than four standard errors from the later half.
bool drifts(std::span<const double> values);

/// There is no error if the chain is `drifting`, or has fewer than 50 values, or fewer than 50 tau.
Estimate estimate(std::span<const double> values, bool drifting);

/// Adds NAME and NAME_error, and NAME_error_reason if there is no error.
void add_estimate(Report& report, const std::string& name, const Estimate& estimate);

}  // namespace trefoil::cli
