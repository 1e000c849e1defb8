#include "trefoil/core/build.hpp"

#include <cstdio>

#include "core/kokkos.hpp"
#include "trefoil/core/error.hpp"
#include "trefoil/core/runtime.hpp"

namespace trefoil {
namespace {

#define TREFOIL_NAME(name, macro) name,
constexpr const char* extension_names[] = {TREFOIL_X86_EXTENSIONS(TREFOIL_NAME)};
#undef TREFOIL_NAME
constexpr int extension_count = sizeof(extension_names) / sizeof(extension_names[0]);

/// The first that this processor lacks, or their count.
int first_missing_extension() {
#ifdef __x86_64__
#define TREFOIL_IS_PRESENT(name, macro) __builtin_cpu_supports(name) != 0,
  const bool present[] = {TREFOIL_X86_EXTENSIONS(TREFOIL_IS_PRESENT)};
#undef TREFOIL_IS_PRESENT
  for (int k = 0; k < extension_count; ++k) {
    if (detail::kernel_build.extensions[k] && !present[k]) return k;
  }
#endif
  return extension_count;
}

}  // namespace

// It calls no inline function, since the linker may have taken that from a kernel's file.
void detail::require_instructions(MPI_Comm comm) {
  int missing = first_missing_extension();
  MPI_Allreduce(MPI_IN_PLACE, &missing, 1, MPI_INT, MPI_MIN, comm);
  if (missing == extension_count) return;
  char message[200];
  std::snprintf(message, sizeof(message),
                "this build needs the instructions %s, which a processor of this run lacks; build Trefoil there, or "
                "with a TREFOIL_CPU such as x86-64-v2",
                extension_names[missing]);
  throw Error(message);
}

std::string backend_name() { return detail::kernel_build.backend(); }

BuildInfo build_info() {
  const detail::KernelBuild& build = detail::kernel_build;
  char version[40];
  std::snprintf(version, sizeof(version), "%d.%d.%d", build.kokkos_version / 10000, build.kokkos_version / 100 % 100,
                build.kokkos_version % 100);
  BuildInfo info{backend_name(), version, build.gpu != detail::Gpu::none, build.vector_bits, ""};
  for (int k = 0; k < extension_count; ++k) {
    if (build.extensions[k]) info.instructions.append(info.instructions.empty() ? "" : " ").append(extension_names[k]);
  }
  return info;
}

}  // namespace trefoil
