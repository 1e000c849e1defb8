#include "multigrid/replica.hpp"

#include <algorithm>

#include "core/collective.hpp"
#include "field/host_copy.hpp"

namespace trefoil::detail {

bool Replica::pays(const Grid& spread, const Shape& links) {
  const std::size_t limit = Device::is_host() ? 256 << 10 : 40 << 20;  // about 10 microseconds for one parity
  const auto ranks = static_cast<std::size_t>(product(spread.lattice.state().grid.seeming_ranks()));
  return ranks > 1 && links.site_bytes() * spread.box.volume * ranks <= limit;
}

Replica::Replica(const Grid& spread) : places_(product(spread.extents)) {
  const Communicator& comm = spread.lattice.communicator();
  agree(comm, [&] {
    Coordinates doubled = spread.extents;  // a lattice has even extents
    for (int& extent : doubled) extent *= 2;
    const Lattice alone(Communicator(MPI_COMM_SELF),
                        {.extents = doubled, .execution_space = spread.device().execution_space()});
    auto grid = std::make_shared<Grid>(alone, Coordinates{2, 2, 2, 2});
    grid->list_parities();
    whole_ = grid;
  });
  std::vector<int> own(spread.box.volume);
  for (int site = 0; site < spread.box.volume; ++site) own[site] = static_cast<int>(spread.box.global_number(site));
  MPI_Allgather(own.data(), spread.box.volume, MPI_INT, places_.data(), spread.box.volume, MPI_INT, comm.handle());
}

std::span<const std::byte> Replica::gather(const Field& spread) const {
  const Communicator& comm = spread.lattice().communicator();
  const std::size_t size = spread.data().site_bytes();
  const std::size_t bytes = places_.size() * size;
  if (bytes > room_) {
    agree(comm, [&] { buffer_.resize(2 * bytes); });
    room_ = bytes;
  }
  std::byte* by_rank = buffer_.data();
  std::byte* in_order = by_rank + bytes;
  const std::size_t own = bytes / comm.size();
  get_bytes({by_rank + comm.rank() * own, own}, spread);
  count_reduction(comm);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, by_rank, static_cast<int>(own), MPI_BYTE, comm.handle());
  for (std::size_t k = 0; k < places_.size(); ++k) std::copy_n(by_rank + k * size, size, in_order + places_[k] * size);
  return {in_order, bytes};
}

void Replica::take_own(Field& spread, const Field& whole) const {
  std::vector<std::byte> all(whole.data().site_bytes() * places_.size());
  get_bytes(all, whole);
  const std::size_t size = spread.data().site_bytes();
  const std::size_t sites = grid_of(spread).box.volume;
  const int* places = &places_[spread.lattice().communicator().rank() * sites];
  std::vector<std::byte> own(sites * size);
  for (std::size_t k = 0; k < sites; ++k) std::copy_n(&all[places[k] * size], size, &own[k * size]);
  set_bytes(spread, own);
}

}  // namespace trefoil::detail
