#include "exec/gpus.hpp"

#include <mpi.h>

#include <cstdlib>
#include <iterator>
#include <set>
#include <sstream>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include "core/collective.hpp"
#include "exec/device.hpp"
#include "trefoil/core/error.hpp"
#include "trefoil/exec/gpus.hpp"

namespace trefoil {

std::optional<bool> detail::mpi_takes_memory_of([[maybe_unused]] Gpu gpu) {
#if defined(CRAY_MPICH_VERSION)
  const char* enabled = std::getenv("MPICH_GPU_SUPPORT_ENABLED");
  return enabled != nullptr && std::string(enabled) == "1";
#elif defined(MPIX_GPU_SUPPORT_CUDA)  // MPICH, whose MPIX_Query_cuda_support fails an assertion in version 3.4
  std::optional<int> type;
  if (gpu == Gpu::cuda) type = MPIX_GPU_SUPPORT_CUDA;
  if (gpu == Gpu::sycl) type = MPIX_GPU_SUPPORT_ZE;
#ifdef MPIX_GPU_SUPPORT_HIP
  if (gpu == Gpu::hip) type = MPIX_GPU_SUPPORT_HIP;
#endif
  int takes = 0;
  if (!type || MPIX_GPU_query_support(*type, &takes) != MPI_SUCCESS) return {};
    // Intel MPI and MVAPICH have this header too, but switches of their own.
#if defined(I_MPI_VERSION) || defined(MVAPICH_VERSION) || defined(MVAPICH2_VERSION)
  if (takes == 0) return {};
#endif
  return takes != 0;
#else
#ifdef OMPI_HAVE_MPI_EXT_ROCM
  if (gpu == Gpu::hip) return MPIX_Query_rocm_support() != 0;
#endif
#ifdef OMPI_HAVE_MPI_EXT_CUDA
  // Before version 5, a yes says only how it was built. Its support may be switched off, and it then crashes.
  if (gpu == Gpu::cuda && (OMPI_MAJOR_VERSION >= 5 || MPIX_Query_cuda_support() == 0))
    return MPIX_Query_cuda_support() != 0;
#endif
  return {};
#endif
}

bool detail::is_shared_beside_idle(const std::vector<std::string>& gpus_by_rank) {
  std::set<std::string> used;
  std::set<std::string> seen;
  for (const std::string& line : gpus_by_rank) {
    std::istringstream words(line);
    const std::vector<std::string> gpus(std::istream_iterator<std::string>(words), {});
    if (!gpus.empty()) used.insert(gpus.front());
    seen.insert(gpus.begin(), gpus.end());
  }
  return used.size() < gpus_by_rank.size() && used.size() < seen.size();
}

int gpu_index() {
  if (!detail::kokkos_is_running()) throw Error("gpu_index needs a Runtime");
  return detail::kokkos_gpu();
}

bool shares_gpu_needlessly(const Communicator& comm) {
  using namespace detail;
  return any_rank(comm, is_shared_beside_idle(from_each_rank(node_of(comm), Device::gpu_names())));
}

}  // namespace trefoil
