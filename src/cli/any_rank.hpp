#pragma once

#include <mpi.h>

#include "trefoil/core/communicator.hpp"

namespace trefoil::cli {

/// Whether the condition holds on at least one rank. Collective.
inline bool any_rank(const Communicator& comm, bool condition) {
  int any = condition ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_MAX, comm.handle());
  return any != 0;
}

}  // namespace trefoil::cli
