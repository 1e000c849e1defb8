#include <fmt/core.h>

#include "cli/commands.hpp"
#include "trefoil/trefoil.hpp"

namespace trefoil::cli {

Report run_heatbath(const Communicator& comm, const Arguments& arguments) {
  GaugeField<double> u(
      Lattice(comm, {.extents = *arguments.read.extents, .ranks = arguments.ranks, .transport = arguments.transport}));
  HeatbathOptions options = arguments.heatbath;
  options.seed = arguments.seed;
  Progress progress(comm, arguments.verbose);

  // The later half of the sweeps is averaged, in blocks that should be long against the autocorrelation.
  constexpr int blocks = 20;
  const int block_length = arguments.sweeps / (2 * blocks);
  std::vector<double> means(blocks);
  double last = 1;
  for (int sweep = 0; sweep < arguments.sweeps; ++sweep) {
    heatbath_sweep(u, sweep, options);
    last = plaquette(u);
    const int left = arguments.sweeps - 1 - sweep;
    if (left < blocks * block_length) means[left / block_length] += last / block_length;
    progress.show(fmt::format("sweep {} of {}, plaquette {:.6f}", sweep + 1, arguments.sweeps, last));
  }
  if (!arguments.out.empty())
    arguments.out.ends_with(".npy") ? write_npy(arguments.out, u) : write_gauge(arguments.out, u);

  Report report{{"plaquette", last}};
  if (block_length == 0) return report;
  double mean = 0;
  double variance = 0;
  for (const double block : means) mean += block / blocks;
  for (const double block : means) variance += (block - mean) * (block - mean) / (blocks * (blocks - 1));
  report.insert(report.end(), {{"mean_plaquette", mean}, {"mean_plaquette_error", std::sqrt(variance)}});
  return report;
}

}  // namespace trefoil::cli
