// What --network and tools/scaling_model need to know of the network between real ranks.
#include <array>

#include "core/collective.hpp"
#include "harness.hpp"
#include "lattice/state.hpp"

namespace trefoil::perf {
namespace {

/// All ranks send at once, to all their neighbours, as in a hop. The row's time is that of the faces of a hop in
/// double.
void network_row(const Row& row) {
  const Lattice& lattice = row.lattice();
  detail::LatticeState& state = lattice.state();
  detail::Array<std::int64_t, 4> faces{};
  detail::Array<std::int64_t, 4> words{};
  double sent = 0;
  for (int mu = 0; mu < 4; ++mu) {
    if (!state.grid.is_split(mu)) continue;
    faces[mu] =
        static_cast<std::int64_t>(bytes_of<double>(12)) * lattice.local_volume() / lattice.local_extents()[mu] / 2;
    words[mu] = sizeof(double);
    sent += 2 * static_cast<double>(faces[mu]);
  }
  const auto exchange = [&](const detail::Array<std::int64_t, 4>& bytes) {
    state.exchange.begin(detail::Sides::both, 1, bytes);
    state.exchange.finish();
  };
  row.measure({}, [&] { exchange(faces); });

  constexpr int calls = 200;
  const auto mean_seconds = [&](const std::function<void()>& work) { return time_calls(lattice, calls, work) / calls; };
  std::array<double, 4> sums{};
  row.count("latency_us", 1e6 * mean_seconds([&] { exchange(words); }));
  row.count("rank_GB/s", sent / 1e9 / mean_seconds([&] { exchange(faces); }));
  row.count("sum_us", 1e6 * mean_seconds([&] { detail::sum_over_ranks(lattice.communicator(), sums); }));
}

}  // namespace

void add_network_row(const AddRow& add) { add("network", network_row); }

}  // namespace trefoil::perf
