#pragma once

#include <map>
#include <string_view>

#include "exec/device.hpp"
#include "lattice/boundary.hpp"
#include "lattice/exchange.hpp"
#include "lattice/halo_plan.hpp"
#include "lattice/rank_grid.hpp"

namespace trefoil::detail {

/// What the copies of a Lattice share.
struct LatticeState {
  LatticeState(const Communicator& comm, const RankGrid& rank_grid, const LatticeOptions& options, Transport transport)
      : grid(rank_grid),
        time_boundary(checked_boundary(options.boundary, grid.extents)),
        device(comm, options.execution_space),
        exchange(grid, device, transport) {}

  /// Plans are made on first use, collectively, and kept.
  const HaloPlan& halo_plan(const Coordinates& radius);
  const FacePlan& face_plan(int directions);

  RankGrid grid;
  Geometry geometry = grid.geometry();
  TimeBoundary time_boundary;
  Boundary boundary{grid, time_boundary};
  Device device;
  Exchange exchange;
  std::map<Coordinates, HaloPlan> halo_plans;
  std::map<int, FacePlan> face_plans;
  /// Whether stencils work on the interior while faces travel. A CPU cannot do both at once, and so takes all sites
  /// in one pass, which keeps them in its caches. Tests change it.
  bool overlaps_faces = !Device::is_host();
  /// A hop sends its faces in x ahead of the others from this many sites times members times bytes of a real on. With
  /// less, it is over before a second exchange would be. Tests lower it.
  std::int64_t large_hop = 1 << 21;

  std::uint64_t calls = 0;  ///< how many have begun; see `Call`
  std::uint64_t call = 0;   ///< the number of the one that is running, or 0
};

inline Device& device_of(const Lattice& lattice) { return lattice.state().device; }
inline const Boundary& boundary_of(const Lattice& lattice) { return lattice.state().boundary; }
/// For what is not defined with a boundary in time.
void require_periodic(const Lattice& lattice, std::string_view what);
/// That of its GPU, or its share of what the job may use of its host. Collective.
Device::Capacity capacity_of_rank(const Lattice& lattice);

/// A call of the library by the user. Views that the user can write count as changed once in each. Outside any, they do
/// so at every use, which is right but slow. So a public function that reads links more than once begins with this.
class Call {
 public:
  enum class Of { library, user };

  /// `Of::user` is for the time in which the library runs the user's code, whose calls are new ones.
  explicit Call(const Lattice& lattice, Of whose = Of::library) : state_(lattice.state()), outer_(state_.call) {
    state_.call = whose == Of::user ? 0 : outer_ != 0 ? outer_ : ++state_.calls;
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { state_.call = outer_; }

 private:
  LatticeState& state_;
  std::uint64_t outer_;
};

const char* parity_name(Parity parity);
/// The sites that one step leads to.
inline Parity opposite(Parity parity) {
  return parity == Parity::both ? parity : parity == Parity::even ? Parity::odd : Parity::even;
}
/// Whether the set holds the sites of parity 0 or 1.
inline bool holds(Parity set, int parity) { return set == Parity::both || static_cast<int>(set) == parity; }

}  // namespace trefoil::detail
