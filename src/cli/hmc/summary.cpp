#include "cli/hmc/summary.hpp"

#include <algorithm>
#include <cmath>

#include "cli/estimate.hpp"

namespace trefoil::cli {

Report summarise(const History& history, const Chain& chain, int skipped, const std::vector<std::string>& terms) {
  const std::vector<double> plaquettes = history.column("plaquette", skipped);
  const bool drifting = drifts(plaquettes);
  const Estimate plaquette = estimate(plaquettes, drifting);
  std::vector<double> weights = history.column("delta_h", skipped);
  for (double& weight : weights) weight = std::exp(-weight);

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
                {"seed", chain.seed},
                {"averaged", static_cast<int>(weights.size())},
                {"acceptance", mean_of(history.column("accepted", skipped))}};
  add_estimate(report, "plaquette", plaquette);
  report.emplace_back("plaquette_tau", plaquette.tau);
  add_estimate(report, "exp_minus_delta_h", estimate(weights, drifting));
  if (const std::vector<double> left = history.column("reversed_links"); !left.empty()) {
    report.emplace_back("irreversibility", *std::max_element(left.begin(), left.end()));
  }
  report.emplace_back("terms", parts);
  return report;
}

}  // namespace trefoil::cli
