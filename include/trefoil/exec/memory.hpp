#pragma once

#include <cstddef>

namespace trefoil {

/// Device memory of one lattice on this rank: its fields, halo buffers and scratch.
struct MemoryUse {
  std::size_t bytes = 0;        ///< Held now, the idle scratch of the pool included.
  std::size_t peak_bytes = 0;   ///< The most that was held since the start, or since `Lattice::reset_peak_memory`.
  std::size_t allocations = 0;  ///< How many have been made, freed ones included.
};

}  // namespace trefoil
