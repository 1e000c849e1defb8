#pragma once

#include <mpi.h>

#include <memory>

namespace trefoil {

namespace detail {
struct CommunicatorState;
}

/// A group of ranks. Copies refer to the same MPI communicator.
class Communicator {
 public:
  /// Duplicates `comm`, so that Trefoil's messages never meet the caller's. MPI's errors on it are fatal. Collective.
  explicit Communicator(MPI_Comm comm);

  [[nodiscard]] int rank() const;         ///< This process's, from 0. Not collective, like the next two.
  [[nodiscard]] int size() const;         ///< The number of ranks.
  [[nodiscard]] MPI_Comm handle() const;  ///< The duplicate, which the caller must not free.

  /// \cond Internal
  [[nodiscard]] const detail::CommunicatorState& state() const { return *state_; }
  /// \endcond

 private:
  std::shared_ptr<const detail::CommunicatorState> state_;
};

}  // namespace trefoil
