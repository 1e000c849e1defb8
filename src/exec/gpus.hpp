// What MPI and the other ranks have to do with a rank's GPU.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/kokkos.hpp"

namespace trefoil::detail {

/// Whether MPI takes the memory of that kind of GPU. It is empty if MPI cannot tell.
std::optional<bool> mpi_takes_memory_of(Gpu gpu);

/// Each rank of a node gives the names of the GPUs that it sees as words, with its own first.
bool is_shared_beside_idle(const std::vector<std::string>& gpus_by_rank);

}  // namespace trefoil::detail
