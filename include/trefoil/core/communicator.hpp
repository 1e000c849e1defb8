#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>

namespace trefoil {

namespace detail {
struct CommunicatorState;
}

/// What one rank has sent. Files and the making of a lattice are left out, but for their reductions.
struct Traffic {
  std::int64_t exchanges = 0;   ///< how often it has waited for halos or faces from its neighbours
  std::int64_t messages = 0;    ///< that it has sent in those
  std::int64_t bytes = 0;       ///< in those messages
  std::int64_t reductions = 0;  ///< sums, maxima and gatherings over all ranks
};

/// A group of ranks. Copies refer to the same MPI communicator.
class Communicator {
 public:
  /// Duplicates `comm`, so that Trefoil's messages never meet the caller's. MPI's errors on it are fatal. Collective.
  explicit Communicator(MPI_Comm comm);

  [[nodiscard]] int rank() const;         ///< This process's, from 0. Not collective, like the next three.
  [[nodiscard]] int size() const;         ///< The number of ranks.
  [[nodiscard]] MPI_Comm handle() const;  ///< The duplicate, which the caller must not free.
  [[nodiscard]] Traffic traffic() const;  ///< Since construction, for all lattices on it and its copies.

  /// \cond Internal
  [[nodiscard]] const detail::CommunicatorState& state() const { return *state_; }
  /// \endcond

 private:
  std::shared_ptr<const detail::CommunicatorState> state_;
};

}  // namespace trefoil
