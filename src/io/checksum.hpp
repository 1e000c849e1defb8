// The checksums of NERSC, MILC and SciDAC, over the blocks of all ranks.
#pragma once

#include "io/layout.hpp"

namespace trefoil::detail {

/// zlib's CRC-32, which goes on from `so_far`.
std::uint32_t crc_of(std::string_view bytes, std::uint32_t so_far = 0);

/// The number in the whole lattice of this rank's site n, both with x fastest.
std::int64_t global_site(const Lattice& lattice, std::int64_t n);

/// Adds this rank's part of its time slice t, as it is stored.
void add_to_checksum(Sums& sums, const Lattice& lattice, const Layout& layout, int t, std::string_view slice);
/// Collective.
Sums over_ranks(Sums sums, const Lattice& lattice, const Layout& layout);

}  // namespace trefoil::detail
