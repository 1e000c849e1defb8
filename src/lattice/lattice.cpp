#include "trefoil/lattice/lattice.hpp"

#include <algorithm>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "exec/cgroup.hpp"
#include "exec/gpus.hpp"
#include "lattice/state.hpp"

namespace trefoil {
namespace {

/// It leaves the grid as it is if the nodes differ in their numbers of ranks.
void place_by_node(detail::RankGrid& grid, const Communicator& comm) {
  const Communicator node = detail::node_of(comm);
  const auto first_size = static_cast<int>(detail::from_first_rank(comm, node.size()));
  if (detail::any_rank(comm, node.size() != first_size)) return;
  int nodes_so_far = node.rank() == 0 ? 1 : 0;
  MPI_Scan(MPI_IN_PLACE, &nodes_so_far, 1, MPI_INT, MPI_SUM, comm.handle());
  grid.place(static_cast<int>(detail::from_first_rank(node, nodes_so_far)) - 1, node.rank(), node.size());
}

Transport agreed_transport(const Communicator& comm, Transport asked) {
  const detail::Gpu gpu = detail::kernel_build.gpu;
  detail::agree(comm, [&] {
    asked = detail::choose_transport(asked, gpu == detail::Gpu::none ? true : detail::mpi_takes_memory_of(gpu));
  });
  return asked;
}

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
  if (options.placement == Placement::by_node && !options.position) place_by_node(*grid, comm);
  std::vector<Coordinates> positions(comm.size());
  MPI_Allgather(grid->position.data(), 4, MPI_INT, positions.data(), 4, MPI_INT, comm.handle());
  grid->set_owners(positions);
  return *grid;
}

}  // namespace

Lattice::Lattice(const Communicator& comm, const LatticeOptions& options) {
  const detail::RankGrid grid = agreed_grid(comm, options);
  state_ = std::make_shared<detail::LatticeState>(comm, grid, options, agreed_transport(comm, options.transport));
}

const Communicator& Lattice::communicator() const { return state_->device.communicator(); }
const Coordinates& Lattice::extents() const { return state_->grid.extents; }
const Coordinates& Lattice::ranks() const { return state_->grid.ranks; }
const Coordinates& Lattice::local_extents() const { return state_->grid.local; }
const TimeBoundary& Lattice::boundary() const { return state_->time_boundary; }
Transport Lattice::transport() const { return state_->exchange.is_staged() ? Transport::staged : Transport::direct; }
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
  const std::filesystem::path group = memory_cgroup();
  const std::size_t share = share_of_memory(whole.total, group, from_each_rank(node_of(lattice.communicator()), group));
  return {share, share};
}

const char* parity_name(Parity parity) {
  if (parity == Parity::both) return "all";
  return parity == Parity::even ? "even" : "odd";
}

}  // namespace detail
}  // namespace trefoil
