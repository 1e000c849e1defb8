/// \file
/// How the ranks of a job have been placed on GPUs.
#pragma once

#include "trefoil/core/communicator.hpp"

namespace trefoil {

/// The GPU that Kokkos gave this rank, counted among those that it can see, or -1 on a CPU. It needs a Runtime, and is
/// not collective.
int gpu_index();

/// Whether on any node some ranks share the GPU that Kokkos gave them, while another that a rank can see is idle. Only
/// a CUDA build can tell. Collective.
bool shares_gpu_needlessly(const Communicator& comm);

}  // namespace trefoil
