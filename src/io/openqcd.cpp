#include "io/openqcd.hpp"

#include <utility>

#include "core/collective.hpp"
#include "io/block_io.hpp"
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
  const Layout openqcd{.format = GaugeFormat::openqcd,
                       .extents = {n[1], n[2], n[3], n[0]},
                       .offset = header_bytes,
                       .sites = SiteOrder::openqcd,
                       .order = std::endian::little,
                       .plaquette = Stated{decode<double>(&header[16], std::endian::little) / 3, 1e-10}};
  openqcd.require_data_bytes(file.size() - header_bytes);
  Layout ddalphaamg = openqcd;
  ddalphaamg.format = GaugeFormat::ddalphaamg;
  ddalphaamg.extents = {n[3], n[2], n[1], n[0]};
  ddalphaamg.sites = SiteOrder::natural;
  ddalphaamg.time_first = true;
  return {openqcd, ddalphaamg};
}

OpenQcdSlices::OpenQcdSlices(const Field& links)
    : links_(links), current_(room_for_slices(links)), previous_(room_for_slices(links)) {}

void OpenQcdSlices::read(int t, const HostValues& stored, const Sink& sink) {
  const bool is_last = t + 1 == links_.lattice().local_extents()[3];
  if (is_last) current_.swap(last_);
  for_stored_links(t, [&](std::size_t place, std::complex<double>* link) { std::copy_n(&stored[place], 9, link); });
  pass_faces(t, -1);
  if (t == 0) {
    pass(previous_, 3, -1);
    last_ = std::exchange(previous_, room_for_slices(links_));
  } else {
    sink(t - 1, previous_);
  }
  if (is_last) sink(t, current_);
  previous_.swap(current_);
}

void OpenQcdSlices::write(int t, HostValues& stored) {
  if (t == 0) {
    download_slice(previous_, links_, links_.lattice().local_extents()[3] - 1);
    pass(previous_, 3, +1);
  }
  download_slice(current_, links_, t);
  pass_faces(t, +1);
  for_stored_links(t,
                   [&](std::size_t place, const std::complex<double>* link) { std::copy_n(link, 9, &stored[place]); });
  previous_.swap(current_);
}

// A link from the block below in space takes the place of this block's own link on its upper face.
template <class Move>
void OpenQcdSlices::for_stored_links(int t, const Move& move) {
  const Coordinates& extents = links_.lattice().local_extents();
  const std::int64_t count = std::ssize(current_) / 9;
  for (std::int64_t n = 0; n < count; ++n) {
    Coordinates x = stored_site(links_.lattice(), SiteOrder::openqcd, (t * count + n) / 8);
    const auto mu = static_cast<int>((n / 2 + 3) % 4);
    const auto back = static_cast<int>(n % 2);
    x[mu] = (x[mu] + extents[mu] - back) % extents[mu];
    x[3] = 0;
    move(9 * n, &(mu == 3 && back == 1 ? previous_ : current_)[9 * (4 * site_number(x, extents) + mu)]);
  }
}

void OpenQcdSlices::pass_faces(int t, int by) {
  const RankGrid& grid = links_.lattice().state().grid;
  for (int mu = 0; mu < 3; ++mu) {
    if (!grid.is_split(mu)) continue;
    Coordinates face = grid.local;
    face[mu] = face[3] = 1;
    HostValues buffer;
    agree(links_.lattice().communicator(), [&] { buffer.resize(9 * product(face) / 2); });
    const auto for_links = [&](const auto& move) {
      auto* held = buffer.data();
      for (std::int64_t n = 0; n < product(face); ++n) {
        Coordinates x = coordinates_of(n, face);
        x[mu] = grid.local[mu] - 1;
        if ((x[0] + x[1] + x[2] + t) % 2 != 0) continue;
        move(&current_[9 * (4 * site_number(x, grid.local) + mu)], held);
        held += 9;
      }
    };
    for_links([](const auto* link, auto* held) { std::copy_n(link, 9, held); });
    pass(buffer, mu, by);
    for_links([](auto* link, const auto* held) { std::copy_n(held, 9, link); });
  }
}

void OpenQcdSlices::pass(HostValues& values, int mu, int by) const {
  const RankGrid& grid = links_.lattice().state().grid;
  if (!grid.is_split(mu)) return;
  constexpr std::size_t most = std::size_t{1} << 26;  // MPI counts are ints
  for (std::size_t done = 0; done < values.size(); done += most) {
    MPI_Sendrecv_replace(&values[done], static_cast<int>(std::min(most, values.size() - done)), MPI_C_DOUBLE_COMPLEX,
                         grid.neighbour(mu, by), 0, grid.neighbour(mu, -by), 0,
                         links_.lattice().communicator().handle(), MPI_STATUS_IGNORE);
  }
}

}  // namespace trefoil::detail
