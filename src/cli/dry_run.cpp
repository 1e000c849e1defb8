#include "commands.hpp"
#include "trefoil/ensemble/plan.hpp"

namespace trefoil::cli {

Report run_dry(const Communicator& comm, const Arguments& arguments) {
  int count = *arguments.dry_run_ranks;
  if (count == 0 && !arguments.ranks) count = comm.size();
  const ChainPlan plan = plan_chain(comm, RunFile(comm, arguments.run_file), {count, arguments.ranks, arguments.read});
  Report report{{"extents", plan.extents}, {"ranks", plan.ranks}, {"local_extents", plan.local_extents}};
  if (plan.multigrid) {
    std::vector<Coordinates> blocks;
    std::vector<int> vectors;
    for (const MultigridLevel& level : plan.multigrid->levels) {
      blocks.push_back(level.block);
      vectors.push_back(level.vectors);
    }
    report.insert(report.end(), {{"blocks", blocks}, {"vectors", vectors}});
  }
  report.emplace_back("peak_bytes", std::uint64_t{plan.peak_bytes});
  if (plan.peak_bytes_without_multigrid)
    report.emplace_back("peak_bytes_without_multigrid", std::uint64_t{*plan.peak_bytes_without_multigrid});
  if (!plan.assumptions.empty()) report.emplace_back("assumptions", plan.assumptions);
  return report;
}

}  // namespace trefoil::cli
