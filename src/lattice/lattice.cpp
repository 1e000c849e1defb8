#include "trefoil/lattice/lattice.hpp"

#include <algorithm>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "lattice/state.hpp"

namespace trefoil {
namespace {

detail::RankGrid agreed_grid(const Communicator& comm, const LatticeOptions& options) {
  std::optional<detail::RankGrid> grid;
  detail::agree(comm, [&] { grid.emplace(options, comm.rank(), comm.size()); });
  std::array<Coordinates, 2> first{grid->extents, grid->ranks};
  MPI_Bcast(first.data(), 8, MPI_INT, 0, comm.handle());
  detail::agree(comm, [&] {
    if (first[0] == grid->extents && first[1] == grid->ranks) return;
    detail::fail("rank {} asks for the lattice {} on the grid {}, but rank 0 for {} on {}", comm.rank(),
                 detail::to_text(grid->extents), detail::to_text(grid->ranks), detail::to_text(first[0]),
                 detail::to_text(first[1]));
  });
  std::string boundary;
  detail::agree(comm, [&] { boundary = detail::to_text(detail::checked_boundary(options.boundary, grid->extents)); });
  const std::string first_boundary = detail::from_rank(comm, 0, boundary);
  detail::agree(comm, [&] {
    if (boundary == first_boundary) return;
    detail::fail("rank {} asks for the boundary {}, but rank 0 for {}", comm.rank(), boundary, first_boundary);
  });
  std::vector<Coordinates> positions(comm.size());
  MPI_Allgather(grid->position.data(), 4, MPI_INT, positions.data(), 4, MPI_INT, comm.handle());
  grid->set_owners(positions);
  return *grid;
}

}  // namespace

Lattice::Lattice(const Communicator& comm, const LatticeOptions& options)
    : state_(std::make_shared<detail::LatticeState>(comm, agreed_grid(comm, options), options)) {}

const Communicator& Lattice::communicator() const { return state_->device.communicator(); }
const Coordinates& Lattice::extents() const { return state_->grid.extents; }
const Coordinates& Lattice::ranks() const { return state_->grid.ranks; }
const Coordinates& Lattice::local_extents() const { return state_->grid.local; }
const TimeBoundary& Lattice::boundary() const { return state_->time_boundary; }
const Coordinates& Lattice::origin() const { return state_->grid.origin; }
std::int64_t Lattice::volume() const { return detail::product(extents()); }
std::int64_t Lattice::local_volume() const { return detail::product(local_extents()); }

void Lattice::fence() const { state_->device.fence(); }
MemoryUse Lattice::memory_use() const { return state_->device.memory_use(); }
void Lattice::reset_peak_memory() const { state_->device.memory_use().peak_bytes = memory_use().bytes; }
void Lattice::release_scratch() const { state_->device.release_scratch(); }

namespace detail {

const HaloPlan& LatticeState::halo_plan(const Coordinates& radius) {
  return halo_plans.try_emplace(radius, grid, radius, device).first->second;
}

const FacePlan& LatticeState::face_plan(int directions) {
  return face_plans.try_emplace(directions, geometry, directions, device).first->second;
}

void require_periodic(const Lattice& lattice, std::string_view what) {
  if (boundary_of(lattice).is_periodic()) return;
  fail("{} is not defined with the boundary {}", what, boundary_name(lattice.boundary().kind));
}

Device::Capacity capacity_of_rank(const Lattice& lattice) {
  const Device::Capacity whole = device_of(lattice).capacity();
  if (!Device::is_host()) return whole;
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(lattice.communicator().handle(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int ranks = 1;
  MPI_Comm_size(node, &ranks);
  MPI_Comm_free(&node);
  return {whole.available / ranks, whole.total / ranks};
}

const char* parity_name(Parity parity) {
  if (parity == Parity::both) return "all";
  return parity == Parity::even ? "even" : "odd";
}

}  // namespace detail
}  // namespace trefoil
