// What the runtime needs of the files that see Kokkos. Those may have been compiled for another processor than this
// one, so only their constants are safe to use before `require_instructions`.
#pragma once

#include <mpi.h>

namespace trefoil::detail {

// The extensions that a compiler uses unasked, by their names for __builtin_cpu_supports and by their macros.
// clang-format off
#define TREFOIL_X86_EXTENSIONS(X) \
  X("sse3", __SSE3__) X("ssse3", __SSSE3__) X("sse4.1", __SSE4_1__) X("sse4.2", __SSE4_2__) X("sse4a", __SSE4A__) \
  X("popcnt", __POPCNT__) X("avx", __AVX__) X("avx2", __AVX2__) X("fma", __FMA__) X("bmi", __BMI__) \
  X("bmi2", __BMI2__) X("gfni", __GFNI__) X("avx512f", __AVX512F__) X("avx512cd", __AVX512CD__) \
  X("avx512dq", __AVX512DQ__) X("avx512bw", __AVX512BW__) X("avx512vl", __AVX512VL__) \
  X("avx512vbmi", __AVX512VBMI__) X("avx512vbmi2", __AVX512VBMI2__) X("avx512vnni", __AVX512VNNI__)
// clang-format on

enum class Gpu { none, cuda, hip, sycl };

struct KernelBuild {
  const char* (*backend)();
  int kokkos_version;
  Gpu gpu;
  int vector_bits;
  bool extensions[32];  ///< in the order above
};
extern const KernelBuild kernel_build;

/// Throws if this processor lacks an extension that the kernels have. Collective over MPI's communicator.
void require_instructions(MPI_Comm comm);

bool kokkos_is_running();
/// `argc` may be null.
void start_kokkos(int* argc, char** argv);
void end_kokkos();
/// -1 on a CPU.
int kokkos_gpu();

}  // namespace trefoil::detail
