#include "interop/host_array.hpp"
#include "io/checksum.hpp"
#include "lattice/state.hpp"
#include "trefoil/hmc/hmc.hpp"

#include "algebra/random.hpp"

namespace trefoil {

using namespace detail;

// The checksum is a sum over the sites, so that ranks can take them in any order. SciDAC's would be zero for many a
// field that repeats itself, so each site's CRC is first scrambled with its place.
std::uint64_t seed_for_start(std::uint64_t seed, const GaugeField<double>& start) {
  const Call call(start.lattice());
  const Lattice& lattice = start.lattice();
  const Layout big_endian;
  HostValues links = room_for_slices(start);
  std::string bytes;
  std::uint64_t checksum = 0;
  std::int64_t n = 0;
  for (int t = 0; t < lattice.local_extents()[3]; ++t) {
    download_slice(links, start, t);
    for (std::span site(links); !site.empty(); site = site.subspan(big_endian.site_values())) {
      big_endian.encode_values(bytes, site.first(big_endian.site_values()));
      checksum += RandomStream(crc_of(bytes), Purpose::start, global_site(lattice, n++), 0).bits();
    }
  }
  MPI_Allreduce(MPI_IN_PLACE, &checksum, 1, MPI_UINT64_T, MPI_SUM, lattice.communicator().handle());
  return RandomStream(seed, Purpose::start, 0, 1).bits() ^ checksum;
}

}  // namespace trefoil
