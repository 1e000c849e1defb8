#include "core/kokkos.hpp"

#include <Kokkos_Core.hpp>

#include "core/vector_bytes.hpp"

namespace trefoil::detail {
namespace {

#if defined(KOKKOS_ENABLE_CUDA)
constexpr Gpu gpu_of_build = Gpu::cuda;
#elif defined(KOKKOS_ENABLE_HIP)
constexpr Gpu gpu_of_build = Gpu::hip;
#elif defined(KOKKOS_ENABLE_SYCL)
constexpr Gpu gpu_of_build = Gpu::sycl;
#else
constexpr Gpu gpu_of_build = Gpu::none;
#endif

}  // namespace

// A macro that is not defined stays its own name.
#define TREFOIL_TEXT(macro) #macro
#define TREFOIL_IS_USED(name, macro) TREFOIL_TEXT(macro)[0] == '1',
const KernelBuild kernel_build{Kokkos::DefaultExecutionSpace::name,
                               KOKKOS_VERSION,
                               gpu_of_build,
                               8 * vector_bytes,
                               {TREFOIL_X86_EXTENSIONS(TREFOIL_IS_USED)}};
#undef TREFOIL_IS_USED
#undef TREFOIL_TEXT

bool kokkos_is_running() { return Kokkos::is_initialized(); }
void start_kokkos(int* argc, char** argv) { argc != nullptr ? Kokkos::initialize(*argc, argv) : Kokkos::initialize(); }
void end_kokkos() { Kokkos::finalize(); }

int kokkos_gpu() {
#if KOKKOS_VERSION >= 40100
  return Kokkos::device_id();
#else
  return -1;
#endif
}

}  // namespace trefoil::detail
