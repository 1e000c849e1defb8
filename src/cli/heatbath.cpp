#include <fmt/core.h>

#include <span>
#include <string>
#include <vector>

#include "commands.hpp"
#include "outputs.hpp"
#include "trefoil/trefoil.hpp"

namespace trefoil::cli {

Report run_heatbath(const Communicator& comm, const Arguments& arguments) {
  GaugeField<double> u(Lattice(comm, {.extents = *arguments.read.extents,
                                      .ranks = arguments.ranks,
                                      .transport = arguments.transport,
                                      .boundary = arguments.read.boundary,
                                      .placement = Placement::by_node}));
  const HeatbathOptions& options = arguments.heatbath;  // the first rank's seed is used, stored and printed
  Progress progress(comm, arguments.verbose);

  std::vector<double> plaquettes;
  for (int sweep = 0; sweep < arguments.sweeps; ++sweep) {
    heatbath_sweep(u, sweep, options);
    plaquettes.push_back(plaquette(u));
    progress.show(fmt::format("sweep {} of {}, plaquette {:.6f}", sweep + 1, arguments.sweeps, plaquettes.back()));
  }
  if (!arguments.out.empty()) {
    const std::string& out = replaceable(comm, arguments.out, arguments);
    const std::string note = fmt::format("beta = {}\nsweeps = {}\nover_relaxations = {}\nseed = {}", options.beta,
                                         arguments.sweeps, options.over_relaxations, options.seed);
    out.ends_with(".npy") ? write_npy(out, u) : write_gauge(out, u, {.note = note});
  }

  Report report{{"seed", options.seed}, {"plaquette", plaquette(u)}};
  const std::span later = std::span(plaquettes).last(plaquettes.size() / 2);
  const Estimate mean = estimate_mean(later, later);
  add_estimate(report, "mean_plaquette", mean);
  report.emplace_back("mean_plaquette_tau", mean.tau);
  return report;
}

}  // namespace trefoil::cli
