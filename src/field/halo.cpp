#include "field/halo.hpp"

#include "field/faces.hpp"
#include "field/launch.hpp"
#include "field/matrices.hpp"

namespace trefoil::detail {
namespace {

enum class Phase { pack, unpack };

/// Moves the stored bytes of one direction's halo between a tiled field and its faces, of which there is one for each
/// parity and part.
template <int bytes>
struct MoveHalo {
  using Chunk = ChunkOf<int, bytes>;
  Phase phase;
  Location field;
  const int* sources;
  int sites;
  int first_halo_site;
  int first_parity;
  Divisor parts;

  TREFOIL_INLINE void operator()(std::byte* face, int mu, int side, int slot, int site) const {
    int part = parts.split(slot);
    if (field.format.item == Item::tensor) part = plane_index(mu, (mu + 1 + part) % 4);
    const int parity = first_parity + slot;
    const int n = side * sites + site;
    const int index = phase == Phase::pack ? sources[2 * parity * sites + n] : first_halo_site + n;
    const Place packed(face, field.format, site);
    const Place stored(field.begin(parity, part), field.format, index);
    const Place to = phase == Phase::pack ? packed : stored;
    const Place from = phase == Phase::pack ? stored : packed;
    for (int k = 0; k < field.format.data_bytes() / bytes; ++k) to.chunk<Chunk>(k) = from.chunk<Chunk>(k);
    if (field.format.has_scale()) to.scale() = from.scale();
  }
};

template <int bytes>
void exchange_direction(const Field& field, Parity parity, int mu) {
  const FieldData& f = field.data();
  const HaloPlan::Direction& plan = f.plan->directions[mu];
  const int parts = f.format.item == Item::tensor ? 3 : f.parts;  // a plane is read only by steps within it
  FaceShape shape{Sides::both, parity == Parity::both ? 2 * parts : parts};
  shape.count[mu] = plan.count;
  shape.bytes[mu] = std::int64_t{aligned_sites(plan.count)} * f.format.bytes();

  MoveHalo<bytes> move{Phase::pack,   reading(field), plan.sources.get(),
                       plan.count,    plan.first,     parity == Parity::odd ? 1 : 0,
                       Divisor(parts)};
  const Messages incoming = send_faces(f.lattice, shape, move);
  f.lattice.state().exchange.finish();
  move.phase = Phase::unpack;
  for_faces("trefoil::halo::unpack", f.lattice, Queue::side, shape, incoming, move);
  device_of(field).join();
}

/// Overwrites one side of the links' halo in time with what lies beyond an end of the lattice.
struct FillBeyondEnd {
  static constexpr LaunchShape shape = shapes::streaming;
  AnyLinks u;
  Boundary boundary;
  int first_index;
  int count;        ///< of sites on one parity
  int fixed_count;  ///< how many of the first belong to a slice of fixed links

  TREFOIL_INLINE void operator()(std::int64_t thread) const {
    const auto n = static_cast<int>(thread % count);
    const auto mu = static_cast<int>(thread / count % 4);
    const Point x{2 * (first_index + n), 0, 0, static_cast<int>(thread / count / 4)};
    u.store(x, mu, n < fixed_count ? boundary.still_link(boundary.end(1), mu) : ColourMatrix<double>{});
  }
};

void fill_beyond_ends(const Field& links) {
  const FieldData& f = links.data();
  const RankGrid& grid = f.lattice.state().grid;
  const Boundary& boundary = boundary_of(f.lattice);
  const HaloPlan::Direction& time = f.plan->directions[3];
  for (int side = 0; side < 2; ++side) {
    if (grid.position[3] != side * (grid.ranks[3] - 1)) continue;
    const bool has_fixed = side == 1 && boundary.is_fixed(1) && !f.half[0]->is_derivative;
    for_range("trefoil::halo::beyond_end", device_of(links), Queue::main, std::int64_t{8} * time.count,
              FillBeyondEnd{{reading(links)},
                            boundary,
                            time.first + side * time.count,
                            time.count,
                            has_fixed ? time.count / f.radius[3] : 0});
  }
}

/// A thread copies one chunk of a site.
struct PackMatrices {
  using Chunk = ChunkOf<std::uint32_t, 16>;
  MatrixArray from;
  Box box;
  Divisor chunks;

  TREFOIL_INLINE void operator()(std::byte* face, int mu, int side, int, int n) const {
    Chunk& to = reinterpret_cast<Chunk*>(face)[n];
    const int chunk = chunks.split(n);
    const int site = box.in_slice(mu, side == 1 ? 0 : pick(box.extent, mu) - 1, n);
    to = reinterpret_cast<const Chunk*>(from.at(site, 0))[chunk];
  }
};

}  // namespace

void refresh_halo(const Field& field, const Meanwhile& meanwhile) {
  const FieldData& f = field.data();
  const auto is_stale = [&](int p) { return f.half[p] && f.half[p]->halo_version != f.half[p]->version; };
  // A member of a batch must not vouch for the halo of the batch.
  if (f.radius == Coordinates{} || (!is_stale(0) && !is_stale(1))) return meanwhile();
  const Parity stale = is_stale(0) && is_stale(1) ? Parity::both : static_cast<Parity>(is_stale(1));
  for (int mu = 0; mu < 4; ++mu) {
    if (mu == 1) meanwhile();
    if (f.radius[mu] == 0) continue;
    switch (f.format.chunk_bytes(on_gpu)) {
      case 16: exchange_direction<16>(field, stale, mu); break;
      case 8: exchange_direction<8>(field, stale, mu); break;
      default: exchange_direction<4>(field, stale, mu);
    }
  }
  // Links on one parity are only on their way to or from an array, which wraps around.
  const bool are_links = f.format.is_link() && f.parts == 4 && f.parity == Parity::both;
  if (are_links && f.radius[3] > 0 && !boundary_of(f.lattice).is_periodic()) fill_beyond_ends(field);
  for (const auto& half : f.half) {
    if (half) half->halo_version = half->version;
  }
}

MatrixHalo with_halo(const Field& m, int first, int count) {
  const MatrixHalo halo = send_halo(m, first, count);
  if (halo.has_faces()) m.lattice().state().exchange.finish();
  return halo;
}

MatrixHalo send_halo(const Field& m, int first, int count) {
  const Box& box = grid_of(m).box;
  const auto site_bytes = static_cast<std::int64_t>(m.data().site_bytes());
  const auto chunks = static_cast<int>(site_bytes / sizeof(PackMatrices::Chunk));
  FaceShape shape{count == ways ? Sides::both : is_forward(first) ? Sides::upper : Sides::lower, 1};
  for (int way = first; way < first + count; ++way) {
    const int mu = direction_of(way);
    if (!m.lattice().state().grid.has_neighbours(mu)) continue;
    shape.count[mu] = box.volume / box.extent[mu] * chunks;
    shape.bytes[mu] = box.volume / box.extent[mu] * site_bytes;
  }
  MatrixHalo halo{matrices(m), box, {}, site_bytes};
  if (shape.items() == 0) return halo;

  const Messages incoming = send_faces(m.lattice(), shape, PackMatrices{halo.own, box, Divisor(chunks)});
  for (int way = first; way < first + count; ++way) {
    if (shape.count[direction_of(way)] > 0)
      halo.faces[way] = incoming.begin(direction_of(way), is_forward(way) ? 1 : 0, 0);
  }
  return halo;
}

}  // namespace trefoil::detail
