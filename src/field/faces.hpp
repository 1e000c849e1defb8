// Faces: what ranks send each other. One kernel packs them for every stencil, fine or coarse, and for halos.
#pragma once

#include "field/launch.hpp"

namespace trefoil::detail {

template <class Move>
struct ForFaces {
  static constexpr LaunchShape shape = shapes::streaming;
  Messages messages;
  Move move;
  Array<int, 4> count;
  Divisor items, slots;  // `items` counts those of all directions

  TREFOIL_INLINE void operator()(std::int64_t thread) const {
    auto rest = static_cast<int>(thread);
    int n = items.split(rest);
    const int slot = slots.split(rest);
    const int side = messages.first_side + rest;
    int mu = 0;
    for (; n >= pick(count, mu); ++mu) n -= pick(count, mu);
    move(messages.begin(mu, side, slot), mu, side, slot, n);
  }
};

/// What one exchange sends. A face in direction mu has `count[mu]` items, each for a thread, and `bytes[mu]` in all.
struct FaceShape {
  Sides sides;
  int slots;
  Array<int, 4> count{};
  Array<std::int64_t, 4> bytes{};

  [[nodiscard]] int items() const { return count[0] + count[1] + count[2] + count[3]; }
};

/// Runs `move(face, mu, side, slot, n)` for item n of each face of the messages.
template <class Move>
void for_faces(const char* label, const Lattice& lattice, Queue queue, const FaceShape& shape, const Messages& messages,
               const Move& move) {
  const std::int64_t threads = std::int64_t{shape.items()} * shape.slots * (shape.sides == Sides::both ? 2 : 1);
  for_range(label, device_of(lattice), queue, threads,
            ForFaces<Move>{messages, move, shape.count, Divisor(shape.items()), Divisor(shape.slots)});
}

/// Begins an exchange of the faces that `pack` fills, if there are any. Returns where those of the neighbours will
/// lie, once the lattice's exchange is finished.
template <class Pack>
Messages send_faces(const Lattice& lattice, const FaceShape& shape, const Pack& pack) {
  if (shape.items() == 0) return {};
  Exchange& exchange = lattice.state().exchange;
  Messages messages = exchange.begin(shape.sides, shape.slots, shape.bytes);
  for_faces("trefoil::faces::pack", lattice, Queue::side, shape, messages, pack);
  messages.buffer = exchange.incoming();
  return messages;
}

/// The faces of spinors, for a stencil that reaches one site along the axes. They lie outside any field.
template <Item item, class Stored>
struct Faces : Messages {
  [[nodiscard]] TREFOIL_INLINE Slab<item, Stored> face(int mu, int side, int slot) const {
    return Slab<item, Stored>(begin(mu, side, slot));
  }

  /// Whether the neighbour `y` of a site must be read from here.
  template <class Int>
  [[nodiscard]] TREFOIL_INLINE auto holds(const PointOf<Int>& y) const {
    return (y.crossed & directions) != 0;
  }

  /// The projection (1 + sign gamma_mu) of the spinor y beyond the given side of x, from the faces if they hold it and
  /// from `spinors` elsewhere. A GPU takes no branch: it reads the face in place of the upper half, and drops the
  /// lower.
  template <int mu, class Int>
  TREFOIL_INLINE auto projected(const SiteOf<Int>& x, const PointOf<Int>& y, int side, int slot,
                                const Slab<Item::spinor, Stored>& spinors, Computed<Stored> sign) const {
    if constexpr (on_gpu) {
      const int index = holds(y) ? 0 : y.index();  // what is dropped comes from the cache
      const auto psi = spinors.with_head(index, holds(y), face(mu, side, slot), x.face_index(mu));
      return project<mu>(psi, holds(y) ? 0 : sign);
    } else {
      if (all(holds(y))) return face(mu, side, slot)[x.face_index(mu)];
      const auto own = project<mu>(spinors[y.index()], sign);
      return any(holds(y)) ? merged(x, y, mu, side, slot, own) : own;
    }
  }

  /// What the faces hold of y, and `own` elsewhere, for a direction that has faces. It loads both.
  template <class Int, class Value>
  TREFOIL_INLINE Value merged(const SiteOf<Int>& x, const PointOf<Int>& y, int mu, int side, int slot,
                              const Value& own) const {
    return either(holds(y), face(mu, side, slot)[x.face_index(mu)], own);
  }
};

/// For the hop and its outer product, at half the size.
template <class Stored>
using ProjectedFaces = Faces<Item::half_spinor, Stored>;
template <class Stored>
using RawFaces = Faces<Item::spinor, Stored>;

/// What one face is made from: the spinors of one parity and, if it is projected, the sign in (1 + sign gamma_mu).
struct FaceSource {
  std::byte* spinors;
  int parity;
  int sign = 0;
};

/// An item of its faces is a site, or a pack of them.
template <Item item, class Stored, class Sources>
struct PackSpinors {
  using Int = Like<int, Wide<Computed<Stored>>>;
  Sources sources;
  Array<const int*, 4> tables;
  Array<int, 4> count;

  TREFOIL_FLAT void operator()(std::byte* face, int mu, int side, int slot, int n) const {
    const FaceSource source = sources(side, slot);
    const int sites = pick(count, mu);
    const int* table = pick(tables, mu) + (2 * source.parity + side) * sites;
    const Int site = by_lane<int, Int>([&](int lane) { return n * lanes_in<Int> + lane; });
    const Int index = (n + 1) * lanes_in<Int> <= sites || lanes_in<Int> == 1
                          ? load_pack<Int>(table + n * lanes_in<Int>)
                          : by_lane<int, Int>([&](int lane) { return table[lane_of(site, lane) % sites]; });
    const auto psi = Slab<Item::spinor, Stored>(source.spinors)[index];
    if constexpr (item == Item::spinor) {
      Slab<item, Stored>(face).store(site, psi);
    } else {
      with_direction(mu, [&](auto direction) {
        Slab<item, Stored>(face).store(site, project<decltype(direction)::value>(psi, source.sign));
      });
    }
  }
};

/// `send_faces` for the spinors that `sources(side, slot)` describes.
template <Item item, class Stored, class Sources>
Faces<item, Stored> send_spinors(const Lattice& lattice, const FacePlan& plan, Sides sides, int slots,
                                 const Sources& sources) {
  using Pack = PackSpinors<item, Stored, Sources>;
  constexpr int lanes = lanes_in<typename Pack::Int>;
  FaceShape shape{sides, slots};
  Pack pack{sources, {}, {}};
  for (int mu = 0; mu < 4; ++mu) {
    pack.tables[mu] = plan.sources[mu].get();
    pack.count[mu] = plan.count[mu];
    shape.count[mu] = (plan.count[mu] + lanes - 1) / lanes;
    shape.bytes[mu] = std::int64_t{aligned_sites(plan.count[mu])} * Format{item, precision_of<Stored>}.bytes();
  }
  return {send_faces(lattice, shape, pack)};
}

}  // namespace trefoil::detail
