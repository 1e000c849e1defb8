// The checksums of NERSC, MILC and SciDAC, over the blocks of all ranks.
#pragma once

#include "io/layout.hpp"

namespace trefoil::detail {

/// Adds this rank's part of its time slice t, as it is stored.
void add_to_checksum(Sums& sums, const Lattice& lattice, const Layout& layout, int t, std::string_view slice);
/// Collective.
Sums over_ranks(Sums sums, const Lattice& lattice, const Layout& layout);

}  // namespace trefoil::detail
