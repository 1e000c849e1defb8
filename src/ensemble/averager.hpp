#pragma once

#include <set>

#include "ensemble/run_file.hpp"
#include "trefoil/ensemble/chain.hpp"

namespace trefoil::detail {

/// Some numbers for each of some trajectories.
using Samples = std::map<int, std::vector<double>>;

/// Takes averages over a chain, with the weights that its action needs.
class Averager {
 public:
  Averager(const ChainReport& chain, const RunSettings& run, const std::set<int>& saved);

  /// The given columns one after the other, from the trajectories after the thermalisation. Each is cut to the
  /// shortest, of those that have at least `least_rows`.
  [[nodiscard]] Samples samples(const std::string& name, const std::vector<std::string>& columns,
                                std::size_t least_rows = 0) const;
  [[nodiscard]] Estimate estimate(const Samples& samples, const FunctionOfMeans& function) const;
  /// From all trajectories if every weight is 1, and otherwise from those that have one.
  [[nodiscard]] Estimate plaquette() const;
  [[nodiscard]] Estimate unweighted_plaquette() const { return estimate_mean(plaquettes_, plaquettes_); }

  /// Whether some weight is not 1, or is missing.
  [[nodiscard]] bool reweights() const { return has_factors_ || negative_signs_ > 0 || !missing_.empty(); }
  [[nodiscard]] int negative_signs() const { return negative_signs_; }

 private:
  const ChainReport& chain_;
  std::vector<double> plaquettes_;
  bool has_weights_ = false;
  bool has_factors_ = false;
  std::map<int, double> weights_;
  std::set<int> missing_;
  int negative_signs_ = 0;
};

}  // namespace trefoil::detail
