#include "io/checksum.hpp"

#include <zlib.h>

#include "lattice/rank_grid.hpp"

namespace trefoil::detail {
namespace {

/// Adds the stored bytes of one site. Sites can come in any order, since all the checksums commute.
void add_site(Sums& sums, const Layout& layout, std::uint64_t site, std::string_view bytes) {
  const auto mix = [&](std::uint32_t word, std::uint64_t position) {
    sums[0] ^= std::rotl(word, static_cast<int>(position % 29));
    sums[1] ^= std::rotl(word, static_cast<int>(position % 31));
  };
  if (layout.checksum == ChecksumKind::none) return;
  if (layout.checksum == ChecksumKind::scidac) return mix(crc_of(bytes), site);
  const std::size_t words = bytes.size() / 4;
  for (std::size_t i = 0; i < words; ++i) {
    const auto word = decode<std::uint32_t>(&bytes[4 * i], layout.order);
    if (layout.checksum == ChecksumKind::milc) mix(word, site * words + i);
    if (layout.checksum == ChecksumKind::nersc) sums[0] += word;
  }
}

}  // namespace

std::uint32_t crc_of(std::string_view bytes, std::uint32_t so_far) {
  return crc32_z(so_far, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::int64_t global_site(const Lattice& lattice, std::int64_t n) {
  Coordinates x = coordinates_of(n, lattice.local_extents());
  for (int mu = 0; mu < 4; ++mu) x[mu] += lattice.origin()[mu];
  return site_number(x, lattice.extents());
}

void add_to_checksum(Sums& sums, const Lattice& lattice, const Layout& layout, int t, std::string_view slice) {
  const std::int64_t sites = lattice.local_volume() / lattice.local_extents()[3];
  for (std::int64_t n = 0; n < sites; ++n) {
    add_site(sums, layout, global_site(lattice, t * sites + n),
             slice.substr(n * layout.site_bytes(), layout.site_bytes()));
  }
}

Sums over_ranks(Sums sums, const Lattice& lattice, const Layout& layout) {
  MPI_Allreduce(MPI_IN_PLACE, sums.data(), 2, MPI_UINT32_T, layout.checksum == ChecksumKind::nersc ? MPI_SUM : MPI_BXOR,
                lattice.communicator().handle());
  return sums;
}

}  // namespace trefoil::detail
