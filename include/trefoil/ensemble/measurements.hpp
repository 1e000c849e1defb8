/// \file
/// What a chain has measured beside its history, and what follows from it. docs/measurements.md has the names.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "trefoil/ensemble/estimate.hpp"

namespace trefoil {

/// One measurement on the links of one trajectory.
struct Measurement {
  std::map<std::string, std::vector<double>> columns{};  ///< of one length, by their names in its CSV file
  std::string error{};                                   ///< why it has failed; then there are no columns
};

/// By the name of the measurement, and then by trajectory.
using ChainMeasurements = std::map<std::string, std::map<int, Measurement>>;

/// A property of the ensemble. Where it has no mean, `estimate.why_no_error` says why.
struct Quantity {
  std::string name;   ///< such as `t0` or `pion_mass`
  Estimate estimate;  ///< reweighted, if the action needs that
};

/// The points of a plot.
struct Curve {
  std::string title;            ///< what y is
  std::string x_name;           ///< what x is
  std::vector<double> x{};      ///< rising
  std::vector<double> y{};      ///< finite
  std::vector<double> error{};  ///< of each y, with NaN where there is none; empty for a history
};

/// What an ensemble is, and whether to trust it.
struct ChainAnalysis {
  std::vector<Quantity> quantities{};   ///< the plaquette first
  std::vector<Curve> curves{};          ///< histories, and effective masses
  std::vector<std::string> warnings{};  ///< whole sentences
};

}  // namespace trefoil
