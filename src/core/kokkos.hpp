// The one place that includes Kokkos, and that knows how its versions and backends differ.
#pragma once

#include <Kokkos_Core.hpp>
#include <array>

#include "core/device.hpp"

namespace trefoil::detail {

using ExecutionSpace = Kokkos::DefaultExecutionSpace;
using MemorySpace = ExecutionSpace::memory_space;

inline constexpr bool on_gpu = !Kokkos::SpaceAccessibility<Kokkos::HostSpace, MemorySpace>::accessible;

#if KOKKOS_VERSION >= 40000
using PinnedSpace = Kokkos::SharedHostPinnedSpace;
#else
using PinnedSpace = Kokkos::HostSpace;
#endif

/// How the `join` of a reduction must declare its arguments.
#if KOKKOS_VERSION >= 30700
template <class T>
using Joined = T;
#else
template <class T>
using Joined = volatile T;
#endif

#ifdef KOKKOS_ENABLE_CUDA
/// Not an Error, which all ranks would throw.
inline void check_cuda(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}
#endif

struct Device::Instances {
  std::vector<std::shared_ptr<void>> streams;  ///< on CUDA
  std::shared_ptr<void> event;
  std::array<ExecutionSpace, 3> spaces;  ///< elsewhere they are the same, and the work is done in order

  const ExecutionSpace& operator[](Queue queue) const { return spaces[static_cast<int>(queue)]; }
};

}  // namespace trefoil::detail
