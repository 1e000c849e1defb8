// The one place that includes Kokkos, and that knows how its versions and backends differ.
#pragma once

#include <Kokkos_Core.hpp>

#include "core/device.hpp"

namespace trefoil::detail {

using ExecutionSpace = Kokkos::DefaultExecutionSpace;
using MemorySpace = ExecutionSpace::memory_space;

inline constexpr bool on_gpu = !Kokkos::SpaceAccessibility<Kokkos::HostSpace, MemorySpace>::accessible;

#if KOKKOS_VERSION >= 40000
using PinnedSpace = Kokkos::SharedHostPinnedSpace;

/// A stream of its own on a GPU. On a CPU a partition would take threads away, so the work is simply done in order.
inline ExecutionSpace concurrent_instance() {
  return on_gpu ? Kokkos::Experimental::partition_space(ExecutionSpace(), std::vector<int>{1})[0] : ExecutionSpace();
}
#else
using PinnedSpace = Kokkos::HostSpace;

inline ExecutionSpace concurrent_instance() { return {}; }
#endif

/// How the `join` of a reduction must declare its arguments.
#if KOKKOS_VERSION >= 30700
template <class T>
using Joined = T;
#else
template <class T>
using Joined = volatile T;
#endif

struct Device::Instances {
  ExecutionSpace main;
  ExecutionSpace halo = concurrent_instance();

  const ExecutionSpace& operator[](Queue queue) const { return queue == Queue::main ? main : halo; }
};

}  // namespace trefoil::detail
