#include "harness.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>

#include "lattice/state.hpp"
#include "timeline.hpp"

namespace trefoil::perf {

double time_calls(const Lattice& lattice, std::int64_t calls, const std::function<void()>& work) {
  lattice.fence();
  MPI_Barrier(lattice.communicator().handle());
  const double start = MPI_Wtime();
  for (std::int64_t i = 0; i < calls; ++i) work();
  lattice.fence();
  double seconds = MPI_Wtime() - start;
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, lattice.communicator().handle());  // not counted
  return seconds;
}

void Row::measure(const Cost& cost, const std::function<void()>& work) const {
  measure_solver(cost, Per::call, [&] {
    work();
    return 1;
  });
}

void Row::measure_solver(const Cost& cost, Per per, const std::function<int()>& solve) const {
  lattice().release_scratch();
  lattice().reset_peak_memory();
  const MemoryUse before = lattice().memory_use();
  const int steps = solve();
  const MemoryUse warm = lattice().memory_use();
  const Traffic sent = lattice().communicator().traffic();
  double seconds = 0;
  while (state_.KeepRunningBatch(state_.max_iterations)) {
    seconds = time_calls(lattice(), state_.max_iterations, solve);
    state_.SetIterationTime(per == Per::call ? seconds : seconds / steps);
  }
  const MemoryUse after = lattice().memory_use();
  const double sites_per_second = static_cast<double>(lattice().volume() * state_.max_iterations) * steps / seconds;
  state_.counters = {{"peak_MB", static_cast<double>(after.peak_bytes) / 1e6},
                     {"scratch_MB", static_cast<double>(after.peak_bytes - before.bytes) / 1e6},
                     {"allocations", static_cast<double>(after.allocations - warm.allocations)}};
  if (cost.bytes > 0) {
    state_.counters.insert({{"GFLOP/s", cost.flops * sites_per_second / 1e9},
                            {"GB/s", cost.bytes * sites_per_second / 1e9},
                            {"copy_share", cost.bytes * sites_per_second / setup_.copy_bytes_per_second}});
  }
  count_traffic(sent, static_cast<double>(state_.max_iterations) * (per == Per::call ? 1 : steps));
  if (steps > 1) state_.counters["solver_iterations"] = steps;
  if (setup_.timeline) write_timeline(*setup_.timeline, [&] { time_calls(lattice(), 1, solve); });
}

void Row::measure_once(int parts, const std::function<void()>& work) const {
  lattice().reset_peak_memory();
  const Traffic sent = lattice().communicator().traffic();
  while (state_.KeepRunning()) state_.SetIterationTime(time_calls(lattice(), 1, work) / parts);
  count_traffic(sent, static_cast<double>(state_.max_iterations) * parts);
  count("peak_MB", static_cast<double>(lattice().memory_use().peak_bytes) / 1e6);
}

void Row::count_traffic(const Traffic& before, double calls) const {
  if (detail::product(lattice().state().grid.seeming_ranks()) == 1) return;
  const Traffic now = lattice().communicator().traffic();
  count("exchanges", static_cast<double>(now.exchanges - before.exchanges) / calls);
  count("messages", static_cast<double>(now.messages - before.messages) / calls);
  count("sent_MB", static_cast<double>(now.bytes - before.bytes) / 1e6 / calls);
  count("reductions", static_cast<double>(now.reductions - before.reductions) / calls);
}

void Row::count(const std::string& name, double value) const { state_.counters[name] = value; }

double copy_bandwidth(const Lattice& lattice) {
  detail::Device& device = lattice.state().device;
  const std::size_t bytes = std::size_t{1} << (detail::Device::is_host() ? 27 : 30);  // well beyond the caches
  const auto from = device.allocate<std::byte>("copy source", bytes);
  const auto to = device.allocate<std::byte>("copy target", bytes);
  device.zero(from.get(), bytes);
  const auto copy = [&] { device.copy(to.get(), from.get(), bytes, detail::Route::on_device); };
  constexpr int calls = 4;
  double seconds = time_calls(lattice, calls, copy);
  for (int round = 0; round < 3; ++round) seconds = std::min(seconds, time_calls(lattice, calls, copy));
  return 2.0 * calls * static_cast<double>(bytes) * lattice.communicator().size() / seconds;
}

}  // namespace trefoil::perf
