#include "field/halo.hpp"

#include "field/launch.hpp"

namespace trefoil::detail {
namespace {

enum class Phase { pack, unpack };

/// Moves the stored bytes of one direction's halo between a field and its messages, which hold a slab for each side,
/// parity and part.
template <int bytes>
struct MoveHalo {
  static constexpr LaunchShape shape = shapes::streaming;
  using Chunk = ChunkOf<int, bytes>;
  Phase phase;
  Location field;
  std::byte* messages;
  std::size_t slab_bytes;
  const int* sources;
  int first_halo_site;
  int first_parity;
  int mu;
  Divisor sites, parts, parities;

  TREFOIL_INLINE void operator()(std::int64_t thread) const {
    auto rest = static_cast<int>(thread);
    const int site = sites.split(rest);
    const Place packed(messages + rest * slab_bytes, field.format, site);
    int part = parts.split(rest);
    if (field.format.item == Item::tensor) part = plane_index(mu, (mu + 1 + part) % 4);
    const int parity = first_parity + parities.split(rest);
    const int slot = rest * sites.value() + site;
    const int index = phase == Phase::pack ? sources[2 * parity * sites.value() + slot] : first_halo_site + slot;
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
  const int parities = parity == Parity::both ? 2 : 1;
  const int parts = f.format.item == Item::tensor ? 3 : f.parts;  // a plane is read only by steps within it
  const int slabs = parities * parts;
  const std::size_t slab_bytes = static_cast<std::size_t>(aligned_sites(plan.count)) * f.format.bytes();
  const std::size_t size = slabs * slab_bytes;
  const auto move = [&](const char* label, Phase phase, std::byte* messages, Queue queue) {
    for_range(
        label, f.lattice, queue, std::int64_t{2} * slabs * plan.count,
        MoveHalo<bytes>{phase, reading(field), messages, slab_bytes, plan.sources.get(), plan.first,
                        parity == Parity::odd ? 1 : 0, mu, Divisor(plan.count), Divisor(parts), Divisor(parities)});
  };
  Exchange& exchange = f.lattice.state().exchange;
  exchange.begin({{mu, 0, 0, size}, {mu, 1, size, size}});
  move("trefoil::halo::pack", Phase::pack, exchange.outgoing(), Queue::side);
  exchange.finish();
  move("trefoil::halo::unpack", Phase::unpack, exchange.incoming(), Queue::main);
}

}  // namespace

void refresh_halo(const Field& field) {
  const FieldData& f = field.data();
  if (f.radius == Coordinates{}) return;  // a member of a batch must not vouch for the halo of the batch
  const auto is_stale = [&](int p) { return f.half[p] && f.half[p]->halo_version != f.half[p]->version; };
  if (!is_stale(0) && !is_stale(1)) return;
  const Parity stale = is_stale(0) && is_stale(1) ? Parity::both : static_cast<Parity>(is_stale(1));
  for (int mu = 0; mu < 4; ++mu) {
    if (f.radius[mu] == 0) continue;
    switch (f.format.chunk_bytes()) {
      case 16: exchange_direction<16>(field, stale, mu); break;
      case 8: exchange_direction<8>(field, stale, mu); break;
      default: exchange_direction<4>(field, stale, mu);
    }
  }
  for (const auto& half : f.half) {
    if (half) half->halo_version = half->version;
  }
}

}  // namespace trefoil::detail
