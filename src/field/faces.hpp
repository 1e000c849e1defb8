// Spin-projected faces: what a stencil of the Wilson kind needs from other ranks, at half the size of a raw halo.
#pragma once

#include "field/launch.hpp"

namespace trefoil::detail {

/// Where the faces of one exchange lie in its buffers. For each direction and side there is one face for each slot;
/// what the slots mean is up to the stencil.
template <class Real>
struct ProjectedFaces {
  std::byte* buffer;
  int directions;
  int first_side;
  int slots;
  Array<std::int64_t, 4> offset;
  Array<std::int64_t, 4> face_bytes;

  [[nodiscard]] TREFOIL_INLINE Slab<Item::half_spinor, Real> face(int mu, int side, int slot) const {
    return Slab<Item::half_spinor, Real>(buffer + pick(offset, mu) +
                                         ((side - first_side) * slots + slot) * pick(face_bytes, mu));
  }
  /// Whether the neighbour `y` of a site must be read from here.
  [[nodiscard]] TREFOIL_INLINE bool holds(const Point& y) const { return (y.crossed & directions) != 0; }
  /// The projected spinor beyond the given side of the boundary site x.
  TREFOIL_INLINE HalfSpinor<Real> operator()(const Site& x, int mu, int side, int slot) const {
    return face(mu, side, slot)[x.face_index(mu)];
  }
};

/// What one face is made from: (1 + sign gamma_mu) on the spinors of one parity.
template <class Real>
struct FaceSource {
  std::byte* spinors;
  int parity;
  Real sign;
};

template <class Real, class Sources>
struct PackFaces {
  static constexpr LaunchShape shape = shapes::streaming;
  ProjectedFaces<Real> faces;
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
    const FaceSource<Real> source = sources(side, slot);
    const int index = pick(tables, mu)[(2 * source.parity + side) * pick(count, mu) + site];
    const Spinor<Real> psi = Slab<Item::spinor, Real>(source.spinors)[index];
    with_direction(mu, [&](auto direction) {
      faces.face(mu, side, slot).store(site, project<decltype(direction)::value>(psi, source.sign));
    });
  }
};

enum class Sides { both, upper };

/// Begins an exchange of the faces that `sources(side, slot)` describes. The result can be read once the lattice's
/// exchange is finished.
template <class Real, class Sources>
ProjectedFaces<Real> send_faces(const Lattice& lattice, const FacePlan& plan, Sides sides, int slots,
                                const Sources& sources) {
  ProjectedFaces<Real> faces{nullptr, plan.directions, sides == Sides::both ? 0 : 1, slots, {}, {}};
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
    faces.face_bytes[mu] =
        std::int64_t{aligned_sites(count[mu])} * Format{Item::half_spinor, precision_of<Real>}.bytes();
    for (int side = faces.first_side; side < 2 && count[mu] > 0; ++side) {
      messages.push_back({mu, side, end, static_cast<std::size_t>(slots * faces.face_bytes[mu])});
      end += messages.back().bytes;
    }
  }
  Exchange& exchange = lattice.state().exchange;
  exchange.begin(std::move(messages));
  faces.buffer = exchange.outgoing();
  for_range("trefoil::faces::pack", lattice, Queue::halo, std::int64_t{sites} * slots * (2 - faces.first_side),
            PackFaces<Real, Sources>{faces, sources, tables, count, Divisor(sites), Divisor(slots)});
  faces.buffer = exchange.incoming();
  return faces;
}

}  // namespace trefoil::detail
