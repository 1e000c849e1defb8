#include "field/halo.hpp"

#include "field/launch.hpp"

namespace trefoil::detail {
namespace {

enum class Phase { pack, unpack };

/// Moves the stored chunks of one direction's halo between a field and its messages, which are laid out
/// [side][parity][part][chunk][site].
template <int bytes>
struct MoveHalo {
  static constexpr LaunchShape shape = shapes::streaming;
  struct alignas(bytes) Chunk {
    Array<int, bytes / 4> words;
  };
  Phase phase;
  Location field;
  std::byte* messages;
  const int* sources;
  int first_halo_site;
  int first_parity;
  Divisor sites, parts, parities;

  TREFOIL_INLINE void operator()(std::int64_t thread) const {
    auto rest = static_cast<int>(thread);
    const int site = sites.split(rest);
    const int chunks = field.format.bytes() / bytes;
    Chunk* packed = reinterpret_cast<Chunk*>(messages) + std::int64_t{rest} * chunks * sites.value() + site;
    const int part = parts.split(rest);
    const int parity = first_parity + parities.split(rest);
    const int slot = rest * sites.value() + site;
    const int index = phase == Phase::pack ? sources[2 * parity * sites.value() + slot] : first_halo_site + slot;
    Chunk* stored = reinterpret_cast<Chunk*>(field.begin(parity, part)) + first_chunk(index, chunks);
    for (int c = 0; c < chunks; ++c, packed += sites.value(), stored += lanes) {
      if (phase == Phase::pack) *packed = *stored;
      if (phase == Phase::unpack) *stored = *packed;
    }
  }
};

template <int bytes>
void exchange_direction(const Field& field, Parity parity, int mu) {
  const FieldData& f = field.data();
  const HaloPlan::Direction& plan = f.plan->directions[mu];
  const int parities = parity == Parity::both ? 2 : 1;
  const std::size_t items = std::size_t{1} * parities * f.parts * plan.count;
  const std::size_t size = items * f.format.bytes();
  const auto move = [&](const char* label, Phase phase, std::byte* messages, Queue queue) {
    for_range(label, f.lattice, queue, static_cast<std::int64_t>(2 * items),
              MoveHalo<bytes>{phase, reading(field), messages, plan.sources.get(), plan.first,
                              parity == Parity::odd ? 1 : 0, Divisor(plan.count), Divisor(f.parts), Divisor(parities)});
  };
  Exchange& exchange = f.lattice.state().exchange;
  exchange.begin({{mu, 0, 0, size}, {mu, 1, size, size}});
  move("trefoil::halo::pack", Phase::pack, exchange.outgoing(), Queue::halo);
  exchange.finish();
  move("trefoil::halo::unpack", Phase::unpack, exchange.incoming(), Queue::main);
}

}  // namespace

void refresh_halo(const Field& field) {
  const FieldData& f = field.data();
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
