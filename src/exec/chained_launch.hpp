// On Hopper and later GPUs, a launch that is set up while the kernel before it drains. It still starts only once that
// has ended and its stores can be seen, but about 2 us sooner. Kokkos has no way to ask for this; see "Programmatic
// Dependent Launch" in the CUDA programming guide.
#pragma once

#include "exec/backend.hpp"

#if defined(KOKKOS_ENABLE_CUDA) && (defined(KOKKOS_ARCH_HOPPER) || defined(KOKKOS_ARCH_BLACKWELL))
#define TREFOIL_CHAINED_LAUNCH

namespace trefoil::detail {

template <int threads, int blocks, class Kernel>
__global__ __launch_bounds__(threads, blocks) void run_chained(const __grid_constant__ Kernel kernel,
                                                               std::int64_t count) {
  cudaGridDependencySynchronize();
  const std::int64_t i = std::int64_t{blockIdx.x} * threads + threadIdx.x;
  if (i < count) kernel(i);
}

/// Kokkos::parallel_for over the i below `count`, with these launch bounds. Kokkos' tools see it like their own.
template <int threads, int blocks, class Kernel>
void launch_chained(const char* label, const ExecutionSpace& instance, std::int64_t count, const Kernel& kernel) {
  if (count == 0) return;
  cudaLaunchAttribute chained{};
  chained.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  chained.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{
      dim3((count + threads - 1) / threads), dim3(threads), 0, instance.cuda_stream(), &chained, 1};
  const bool profiled = Kokkos::Tools::profileLibraryLoaded();
  std::uint64_t id = 0;
  if (profiled) Kokkos::Tools::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(instance), &id);
  check_cuda(cudaSetDevice(instance.cuda_device()));
  check_cuda(cudaLaunchKernelEx(&config, run_chained<threads, blocks, Kernel>, kernel, count));
  if (profiled) Kokkos::Tools::endParallelFor(id);
}

}  // namespace trefoil::detail
#endif
