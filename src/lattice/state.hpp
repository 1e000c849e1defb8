#pragma once

#include <map>

#include "core/device.hpp"
#include "lattice/exchange.hpp"
#include "lattice/halo_plan.hpp"
#include "lattice/rank_grid.hpp"

namespace trefoil::detail {

/// What the copies of a Lattice share.
struct LatticeState {
  LatticeState(const Communicator& comm, const RankGrid& rank_grid, Transport transport)
      : grid(rank_grid), device(comm), exchange(grid, device, transport) {}

  /// Plans are made on first use, collectively, and kept.
  const HaloPlan& halo_plan(const Coordinates& radius);
  const FacePlan& face_plan(int directions);

  RankGrid grid;
  Geometry geometry = grid.geometry();
  Device device;
  Exchange exchange;
  std::map<Coordinates, HaloPlan> halo_plans;
  std::map<int, FacePlan> face_plans;
  /// A hop sends its faces in x ahead of the others from this many sites times members times bytes of a real on. With
  /// less, it is over before a second exchange would be. Tests lower it.
  std::int64_t large_hop = 1 << 21;
};

const char* parity_name(Parity parity);
/// The sites that one step leads to.
inline Parity opposite(Parity parity) {
  return parity == Parity::both ? parity : parity == Parity::even ? Parity::odd : Parity::even;
}
/// Whether the set holds the sites of parity 0 or 1.
inline bool holds(Parity set, int parity) { return set == Parity::both || static_cast<int>(set) == parity; }

}  // namespace trefoil::detail
