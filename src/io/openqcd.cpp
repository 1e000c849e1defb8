#include "io/openqcd.hpp"

#include "core/collective.hpp"
#include "lattice/state.hpp"

namespace trefoil::detail {

std::vector<Layout> parse_openqcd(InputFile& file) {
  constexpr std::size_t header_bytes = 24;
  if (file.size() < header_bytes) return {};
  const std::string header = file.read(0, header_bytes);
  Coordinates n{};
  for (int k = 0; k < 4; ++k) {
    n[k] = decode<std::int32_t>(&header[4 * k], std::endian::little);
    if (n[k] < 1 || n[k] > max_extent) return {};
  }
  const Layout openqcd{.format = "openqcd",
                       .extents = {n[1], n[2], n[3], n[0]},
                       .offset = header_bytes,
                       .sites = SiteOrder::openqcd,
                       .order = std::endian::little,
                       .plaquette = Stated{decode<double>(&header[16], std::endian::little) / 3, 1e-10}};
  openqcd.require_data_bytes(file.size() - header_bytes);
  Layout ddalphaamg = openqcd;
  ddalphaamg.format = "ddalphaamg";
  ddalphaamg.extents = {n[3], n[2], n[1], n[0]};
  ddalphaamg.sites = SiteOrder::natural;
  ddalphaamg.time_first = true;
  return {openqcd, ddalphaamg};
}

std::int64_t openqcd_link(const Lattice& lattice, Coordinates x, int k) {
  const int mu = (k / 2 + 3) % 4;
  const int extent = lattice.local_extents()[mu];
  x[mu] = (x[mu] + extent - k % 2) % extent;
  return 4 * site_number(x, lattice.local_extents()) + mu;
}

void pass_openqcd_faces(const Lattice& lattice, std::span<std::complex<double>> links, int by) {
  const RankGrid& grid = lattice.state().grid;
  for (int mu = 0; mu < 4; ++mu) {
    if (!grid.is_split(mu)) continue;
    Coordinates face = grid.local;
    face[mu] = 1;
    std::vector<std::complex<double>> buffer;
    agree(lattice.communicator(), [&] { buffer.resize(9 * product(face) / 2); });
    const auto for_links = [&](const auto& move) {
      auto* held = buffer.data();
      for (std::int64_t n = 0; n < product(face); ++n) {
        Coordinates x = coordinates_of(n, face);
        x[mu] = grid.local[mu] - 1;
        if ((x[0] + x[1] + x[2] + x[3]) % 2 != 0) continue;
        move(&links[9 * (4 * site_number(x, grid.local) + mu)], held);
        held += 9;
      }
    };
    for_links([](const auto* link, auto* held) { std::copy_n(link, 9, held); });
    MPI_Sendrecv_replace(buffer.data(), static_cast<int>(buffer.size()), MPI_C_DOUBLE_COMPLEX, grid.neighbour(mu, by),
                         0, grid.neighbour(mu, -by), 0, lattice.communicator().handle(), MPI_STATUS_IGNORE);
    for_links([](auto* link, const auto* held) { std::copy_n(held, 9, link); });
  }
}

}  // namespace trefoil::detail
