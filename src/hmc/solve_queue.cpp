#include "hmc/solve_queue.hpp"

#include <algorithm>
#include <utility>

#include "dirac/dirac_family.hpp"
#include "hmc/work.hpp"
#include "solver/adaptive.hpp"
#include "trefoil/multigrid/multigrid.hpp"

namespace trefoil::detail {
namespace {

using Entry = SolveQueue::Entry;

bool may_join(const Entry& a, const Entry& b) {
  const auto settings = [](const SolverOptions& options) {
    return std::tuple(&options.multigrid->state(), options.inner, options.restart, options.max_iterations,
                      static_cast<bool>(options.progress));
  };
  return settings(a.options) == settings(b.options) && DiracFamily::are_related(*a.system->m, *b.system->m);
}

void solve_batch(std::span<const Entry> batch) {
  Multigrid& multigrid = *batch[0].options.multigrid;
  const double before = upkeep_of(multigrid);
  std::vector<NormalSystem*> systems(batch.size());
  std::ranges::transform(batch, systems.begin(), &Entry::system);
  try {
    if (std::ranges::all_of(batch, &Entry::is_displaced)) {
      adaptive(multigrid).keep_levels();
    } else {
      adaptive(multigrid).take_step();
    }
    solve_jointly(systems, batch[0].options);
  } catch (const Error&) {  // it comes up again in the term that it belongs to
  }
  const auto size = static_cast<double>(batch.size());
  for (const Entry& entry : batch) {
    entry.charge(work_table().multigrid_iteration(size) * entry.system->iterations +
                 (upkeep_of(multigrid) - before) / size);
  }
}

}  // namespace

double upkeep_of(const Multigrid& multigrid) {
  const MultigridCounts& counts = multigrid.counts();
  const WorkTable& work = work_table();
  return work.multigrid_set_up * (counts.setups + counts.refreshes / 5.0) + work.multigrid_rebuild * counts.rebuilds;
}

void SolveQueue::run() {
  std::vector<Entry> entries = std::exchange(entries_, {});
  for (std::span<Entry> left = entries; !left.empty();) {
    const Entry first = left.front();
    const auto joins = [&](const Entry& entry) { return may_join(first, entry); };
    const std::size_t related = std::stable_partition(left.begin(), left.end(), joins) - left.begin();
    const std::size_t batches = (related + max_joint_systems - 1) / max_joint_systems;
    const std::size_t size = (related + batches - 1) / batches;
    solve_batch(left.first(size));
    left = left.subspan(size);
  }
}

}  // namespace trefoil::detail
