#pragma once

#include <any>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>

#include "trefoil/core/communicator.hpp"
#include "trefoil/exec/memory.hpp"
#include "trefoil/lattice/boundary.hpp"

namespace trefoil {

/// One number for each of the directions x, y, z, t.
using Coordinates = std::array<int, 4>;

/// A set of sites. A site is even if the sum of its global coordinates is.
enum class Parity { even, odd, both };

/// How halos reach MPI.
enum class Transport {
  automatic,  ///< direct on a CPU, and on a GPU if MPI says that it takes device memory; otherwise staged
  staged,     ///< through pinned host memory, which works with any MPI
  direct,     ///< from device memory. It is an error if MPI says that it takes none; one that cannot tell may crash.
};

/// Which block a rank gets.
enum class Placement {
  x_fastest,  ///< rank numbers run fastest along x
  by_node,    ///< the blocks of a node adjoin, so that as few of their faces as possible leave it
};

/// The size of a lattice, and how ranks share it.
struct LatticeOptions {
  Coordinates extents{};  ///< even, and at most 8192
  /// Ranks along each direction. By default, the grid that gives a rank the least surface.
  std::optional<Coordinates> ranks{};
  /// This rank's place in the grid `ranks`, as from MPI_Cart_coords. All ranks give theirs, or none does. By default,
  /// `placement` decides.
  std::optional<Coordinates> position{};
  Transport transport = Transport::automatic;  ///< of halos
  /// An instance of `Kokkos::DefaultExecutionSpace`, on which all work on the lattice is ordered. By default, Kokkos'
  /// own. A stream that you made for it must outlive the lattice and its fields.
  std::any execution_space{};
  TimeBoundary boundary{};                     ///< any other than the periodic one needs at least 4 time slices
  Placement placement = Placement::x_fastest;  ///< it changes no result
};

namespace detail {
struct LatticeState;
}

/// A four-dimensional lattice, cut into equal blocks with even extents, one for each rank.
///
/// Copies are the same lattice. Two that were constructed separately are not, and their fields do not mix.
/// One thread at a time may work on a lattice and its fields.
class Lattice {
 public:
  /// Collective. No other member is.
  Lattice(const Communicator& comm, const LatticeOptions& options);
  ///@{
  /// A copy is the same lattice.
  Lattice(const Lattice&) = default;
  Lattice& operator=(const Lattice&) = default;
  ///@}
  ~Lattice() = default;

  [[nodiscard]] const Communicator& communicator() const;  ///< with the rank numbers that it was given
  [[nodiscard]] const Coordinates& extents() const;        ///< of the whole lattice
  [[nodiscard]] const Coordinates& ranks() const;          ///< along each direction
  [[nodiscard]] const Coordinates& local_extents() const;  ///< of a block
  [[nodiscard]] const TimeBoundary& boundary() const;      ///< with zeros for the angles that its kind does not use
  [[nodiscard]] Transport transport() const;               ///< the one in use, so never `automatic`
  /// The global coordinates of this rank's first site.
  [[nodiscard]] const Coordinates& origin() const;
  [[nodiscard]] std::int64_t volume() const;        ///< sites in the whole lattice
  [[nodiscard]] std::int64_t local_volume() const;  ///< sites in a block

  /// Kernels run asynchronously; this waits for those on the lattice's execution space.
  void fence() const;

  [[nodiscard]] MemoryUse memory_use() const;  ///< on this rank
  /// Starts `MemoryUse::peak_bytes` anew from the present use.
  void reset_peak_memory() const;
  /// Solvers and forces take their temporaries from a pool that the lattice keeps, so that only their first call
  /// allocates. This frees the pool. Call it on all ranks or on none.
  void release_scratch() const;

  /// Whether one is a copy of the other.
  bool operator==(const Lattice&) const = default;

  /// \cond Internal
  [[nodiscard]] detail::LatticeState& state() const { return *state_; }
  /// \endcond

 private:
  std::shared_ptr<detail::LatticeState> state_;
};

}  // namespace trefoil
