#pragma once

#include <mpi.h>

#include <memory>

namespace trefoil {

/// A group of ranks. Copies refer to the same MPI communicator.
class Communicator {
 public:
  /// Duplicates `comm`, so that Trefoil's messages never meet the caller's. Collective.
  explicit Communicator(MPI_Comm comm);

  [[nodiscard]] int rank() const;
  [[nodiscard]] int size() const;
  [[nodiscard]] MPI_Comm handle() const { return *comm_; }

 private:
  std::shared_ptr<const MPI_Comm> comm_;
};

}  // namespace trefoil
