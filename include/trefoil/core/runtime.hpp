#pragma once

#include <string>

#include "trefoil/core/communicator.hpp"

namespace trefoil {

/// Starts MPI and Kokkos, unless the caller has. What it started ends once the guard and all of Trefoil's other
/// objects are gone, and cannot be started again in that process. Ending MPI waits for all ranks, so make the guard
/// outside the `try` block that reports errors. A caller that starts Kokkos itself destroys Trefoil's objects before it
/// ends it. On a GPU, Kokkos starts first, since some networks need the GPU to be chosen before MPI starts.
class Runtime {
 public:
  /// Collective over all ranks of the job, like the next.
  Runtime();
  /// Lets MPI and Kokkos take their own flags out of the command line.
  Runtime(int& argc, char** argv);

  /// All ranks.
  [[nodiscard]] const Communicator& world() const { return world_; }

 private:
  Communicator world_;
};

/// The Kokkos execution space that this build computes on, such as "Cuda" or "Serial".
std::string backend_name();

}  // namespace trefoil
