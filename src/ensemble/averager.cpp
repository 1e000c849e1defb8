#include "ensemble/averager.hpp"

#include <fmt/core.h>

namespace trefoil::detail {

Averager::Averager(const ChainReport& chain, const RunSettings& run, const std::set<int>& saved)
    : chain_(chain), plaquettes_(chain.history.column("plaquette", chain.thermalisation)) {
  has_weights_ = std::ranges::any_of(run.measures, &MeasureEntry::is_reweighting);
  if (!has_weights_) return;
  has_factors_ = std::ranges::any_of(run.actions, &ActionEntry::has_factor);
  const Samples found = samples("reweighting", {"sign", "log_factor"});
  double largest = -HUGE_VAL;
  for (const auto& sample : found) largest = std::max(largest, sample.second[1]);
  for (const auto& [trajectory, numbers] : found) {
    weights_[trajectory] = numbers[0] * std::exp(numbers[1] - largest);
    negative_signs_ += numbers[0] < 0 ? 1 : 0;
  }
  // Weights fail on just the links where they matter, so none may be left out.
  missing_ = saved;
  for (const auto& series : chain.measurements) {
    for (const auto& result : series.second) missing_.insert(result.first);
  }
  std::erase_if(missing_, [&](int n) {
    return n <= chain.thermalisation || n > chain.checkpoint.trajectory || weights_.contains(n) ||
           !chain.history.rows.contains(n);
  });
}

Samples Averager::samples(const std::string& name, const std::vector<std::string>& columns,
                          std::size_t least_rows) const {
  const std::map<int, Measurement>& series = chain_.measurements.at(name);
  const auto counts = [&](const auto& result) {
    return result.first > chain_.thermalisation && result.second.error.empty() &&
           result.second.columns.at(columns.front()).size() >= least_rows;
  };
  std::size_t length = std::numeric_limits<std::size_t>::max();
  for (const auto& result : series) {
    if (counts(result)) length = std::min(length, result.second.columns.at(columns.front()).size());
  }
  Samples found;
  for (const auto& result : series) {
    if (!counts(result)) continue;
    for (const std::string& column : columns)
      std::copy_n(result.second.columns.at(column).begin(), length, std::back_inserter(found[result.first]));
  }
  return found;
}

Estimate Averager::estimate(const Samples& samples, const FunctionOfMeans& function) const {
  if (!missing_.empty()) {
    return {.why_no_error = fmt::format("the weights of {} trajectories are missing, the first being {}; trefoil "
                                        "measure finds them from the saved links",
                                        missing_.size(), *missing_.begin())};
  }
  std::vector<std::vector<double>> rows;
  std::vector<double> weights;
  for (const auto& [trajectory, numbers] : samples) {
    rows.push_back(numbers);
    if (has_weights_) weights.push_back(weights_.at(trajectory));
  }
  return estimate_function(rows, function, weights, plaquettes_);
}

Estimate Averager::plaquette() const {
  if (!reweights()) return unweighted_plaquette();
  Samples samples;
  for (const auto& weight : weights_) samples[weight.first] = {chain_.history.rows.at(weight.first).at("plaquette")};
  return estimate(samples, [](std::span<const double> means) { return means[0]; });
}

}  // namespace trefoil::detail
