#pragma once

#include <chrono>
#include <cstddef>

namespace trefoil::detail {

/// A benchmark of one rank can pretend to be one of many. Its halos then go to itself, and the host waits for as long
/// as a network would take, so that a run shows how much of that time is hidden. By default it takes none.
struct PretendedNetwork {
  double latency = 0;
  double seconds_per_byte = 0;
  double reduction_seconds = 0;

  void exchange(std::size_t bytes) const { wait(latency + seconds_per_byte * static_cast<double>(bytes)); }
  void reduce() const { wait(reduction_seconds); }

 private:
  static void wait(double seconds) {
    if (seconds == 0) return;
    const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
    while (std::chrono::steady_clock::now() < end) {  // a sleep would overshoot by more than the latency
    }
  }
};

}  // namespace trefoil::detail
