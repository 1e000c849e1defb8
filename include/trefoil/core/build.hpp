/// \file
/// What this build of the library computes with.
#pragma once

#include <string>

namespace trefoil {

/// None of it needs MPI or Kokkos to be running.
struct BuildInfo {
  std::string backend;         ///< as `backend_name` gives it
  std::string kokkos_version;  ///< such as "4.6.1"
  bool on_gpu = false;         ///< whether kernels run apart from the host
  int vector_bits = 0;         ///< of the packs of sites on a CPU; 0 if there are none
  std::string instructions;    ///< the extensions of x86-64 that kernels may use, such as "avx avx2 fma"
};

/// It works on any processor. On one that lacks any of the instructions, making a Runtime or a Communicator is an
/// error.
BuildInfo build_info();

}  // namespace trefoil
