// Kokkos, and how its versions and backends differ.
#pragma once

#include <Kokkos_Core.hpp>
#include <array>

#include "exec/device.hpp"
#include "exec/portability.hpp"

namespace trefoil::detail {

using ExecutionSpace = Kokkos::DefaultExecutionSpace;
using MemorySpace = ExecutionSpace::memory_space;

/// Whether kernels run in many light threads, apart from the host. That says nothing of memory, which the host may
/// share.
inline constexpr bool on_gpu = !std::is_same_v<ExecutionSpace, Kokkos::DefaultHostExecutionSpace>;

/// Sites in a tile of a field with reals of that size. A GPU has enough for whole memory transactions. On a CPU, one
/// real of each fills a vector of 32 bytes, whatever the instructions are: users' kernels may be built with others.
TREFOIL_INLINE constexpr int tile_sites(int real_bytes) { return on_gpu ? 32 : real_bytes == 8 ? 4 : 8; }
inline constexpr int widest_tile = tile_sites(4);

#if defined(KOKKOS_ARCH_AMPERE80) || defined(KOKKOS_ARCH_AMPERE86) || defined(KOKKOS_ARCH_ADA89) || \
    defined(KOKKOS_ARCH_HOPPER) || defined(KOKKOS_ARCH_BLACKWELL)
inline constexpr bool compiled_for_tensor_cores = true;
#else
inline constexpr bool compiled_for_tensor_cores = false;
#endif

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

template <class T>
using View = Kokkos::View<T*****, Kokkos::LayoutRight, MemorySpace>;

/// Whether a View can have these extents. Kokkos keeps each in 32 bits, and its version 3.4 their product too.
template <class T>
bool can_span(const ViewShape& shape) {
  const auto& n = shape.extents;
  return View<T>::required_allocation_size(n[0], n[1], n[2], n[3], n[4]) >= shape.bytes();
}

template <class T>
struct TypedView : AnyView {
  TypedView(const View<T>& given, const ViewShape& given_shape)
      : AnyView(given_shape, reinterpret_cast<std::byte*>(given.data())), view(given) {}
  View<T> view;
};

}  // namespace trefoil::detail
