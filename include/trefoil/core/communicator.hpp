#pragma once

#include <mpi.h>

#include <memory>

namespace trefoil {

/// A group of ranks. Copies refer to the same MPI communicator.
class Communicator {
 public:
  /// Duplicates `comm`, so that Trefoil's messages never meet the caller's. MPI's errors on it are fatal. Collective.
  explicit Communicator(MPI_Comm comm);

  [[nodiscard]] int rank() const;  ///< This process's, from 0. Not collective, like the next two.
  [[nodiscard]] int size() const;  ///< The number of ranks.
  [[nodiscard]] MPI_Comm handle() const { return *comm_; }  ///< The duplicate, which the caller must not free.

 private:
  std::shared_ptr<const MPI_Comm> comm_;
};

}  // namespace trefoil
