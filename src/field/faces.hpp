// Faces: what a stencil that reaches one site along the axes needs from other ranks. They lie outside any field.
#pragma once

#include "field/launch.hpp"

namespace trefoil::detail {

/// Where the faces of one exchange lie in its buffers. For each direction and side there is one face for each slot;
/// what the slots mean is up to the stencil.
template <Item item, class Stored>
struct Faces {
  std::byte* buffer;
  int directions;
  int first_side;
  int slots;
  Array<std::int64_t, 4> offset;
  Array<std::int64_t, 4> face_bytes;

  [[nodiscard]] TREFOIL_INLINE Slab<item, Stored> face(int mu, int side, int slot) const {
    return Slab<item, Stored>(buffer + pick(offset, mu) + ((side - first_side) * slots + slot) * pick(face_bytes, mu));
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
    Value m = face(mu, side, slot)[x.face_index(mu)];
    TREFOIL_UNROLL_ON_GPU
    for (int k = 0; k < m.size; ++k)
      m[k] = {select(holds(y), m[k].re, own[k].re), select(holds(y), m[k].im, own[k].im)};
    return m;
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

template <Item item, class Stored, class Sources>
struct PackFaces {
  static constexpr LaunchShape shape = shapes::streaming;
  Faces<item, Stored> faces;
  Sources sources;
  Array<const int*, 4> tables;
  Array<int, 4> count;
  Divisor sites, slots;  // `sites` counts those of all directions

  TREFOIL_INLINE void operator()(std::int64_t thread) const {
    auto rest = static_cast<int>(thread);
    int site = sites.split(rest);
    const int slot = slots.split(rest);
    const int side = faces.first_side + rest;
    int mu = 0;
    for (; site >= pick(count, mu); ++mu) site -= pick(count, mu);
    const FaceSource source = sources(side, slot);
    const int index = pick(tables, mu)[(2 * source.parity + side) * pick(count, mu) + site];
    const auto psi = Slab<Item::spinor, Stored>(source.spinors)[index];
    if constexpr (item == Item::spinor) {
      faces.face(mu, side, slot).store(site, psi);
    } else {
      with_direction(mu, [&](auto direction) {
        faces.face(mu, side, slot).store(site, project<decltype(direction)::value>(psi, source.sign));
      });
    }
  }
};

enum class Sides { both, lower, upper };

/// Begins an exchange of the faces that `sources(side, slot)` describes, if the plan has any. The result can be read
/// once the lattice's exchange is finished.
template <Item item, class Stored, class Sources>
Faces<item, Stored> send_faces(const Lattice& lattice, const FacePlan& plan, Sides sides, int slots,
                               const Sources& sources) {
  Faces<item, Stored> faces{nullptr, plan.directions, sides == Sides::upper ? 1 : 0, slots, {}, {}};
  if (plan.directions == 0) return faces;
  const int side_count = sides == Sides::both ? 2 : 1;
  Array<const int*, 4> tables{};
  Array<int, 4> count{};
  std::vector<Message> messages;
  std::size_t end = 0;
  int sites = 0;
  for (int mu = 0; mu < 4; ++mu) {
    tables[mu] = plan.sources[mu].get();
    count[mu] = plan.count[mu];
    sites += count[mu];
    faces.offset[mu] = static_cast<std::int64_t>(end);
    faces.face_bytes[mu] = std::int64_t{aligned_sites(count[mu])} * Format{item, precision_of<Stored>}.bytes();
    for (int k = 0; k < side_count && count[mu] > 0; ++k) {
      messages.push_back({mu, faces.first_side + k, end, static_cast<std::size_t>(slots * faces.face_bytes[mu])});
      end += messages.back().bytes;
    }
  }
  Exchange& exchange = lattice.state().exchange;
  exchange.begin(std::move(messages));
  faces.buffer = exchange.outgoing();
  for_range("trefoil::faces::pack", lattice, Queue::side, std::int64_t{sites} * slots * side_count,
            PackFaces<item, Stored, Sources>{faces, sources, tables, count, Divisor(sites), Divisor(slots)});
  faces.buffer = exchange.incoming();
  return faces;
}

}  // namespace trefoil::detail
