#pragma once

#include "ensemble/run_file.hpp"

namespace trefoil::detail {

struct TunedAlgorithm {
  Algorithm algorithm;  ///< with nothing left open
  Forecast forecast;
  std::vector<std::string> notes{};  ///< what was measured of each action
  std::optional<Irreversibility> irreversibility{};
};

/// `rough` is for links that are going to change: it leaves solvers, tolerances and approximations at their defaults.
/// Links that are far from equilibrium always get that.
enum class Care { rough, full };

/// Fills in all that the run file leaves open. The links are as they were afterwards.
TunedAlgorithm tune_algorithm(GaugeField<double>& u, const RunSettings& run, const TuneOptions& options, Care care);

/// A whole run file, for that folder.
std::string tuned_file_text(const RunSettings& run, const TunedAlgorithm& tuned, const std::filesystem::path& folder,
                            Costs costs);

}  // namespace trefoil::detail
