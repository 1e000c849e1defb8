#pragma once

#include <string>

#include "trefoil/core/communicator.hpp"

namespace trefoil {

/// Starts MPI and Kokkos, unless the caller has. What it started ends once the guard and every object made from
/// `world()` are gone; neither can be started again in that process.
class Runtime {
 public:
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
