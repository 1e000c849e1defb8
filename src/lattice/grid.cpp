#include "lattice/grid.hpp"

#include <algorithm>
#include <numeric>

#include "core/collective.hpp"
#include "core/fail.hpp"

namespace trefoil::detail {
namespace {

/// The numbers below `count`, with those that are `early` first.
template <class Early>
std::vector<int> partitioned(int count, const Early& early) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::stable_partition(numbers.begin(), numbers.end(), early);
  return numbers;
}

}  // namespace

Grid::Grid(const Lattice& fine, const Coordinates& sites_per_cell) : lattice(fine), cell(sites_per_cell) {
  box.volume = 1;
  for (int mu = 0; mu < 4; ++mu) {
    box.global_extent[mu] = extents[mu] = lattice.extents()[mu] / cell[mu];
    box.extent[mu] = local[mu] = lattice.local_extents()[mu] / cell[mu];
    box.origin[mu] = origin[mu] = lattice.origin()[mu] / cell[mu];
    box.stride[mu] = box.volume;
    box.volume *= local[mu];
  }
}

bool Grid::is_checkerboard() const {
  return std::all_of(extents.begin(), extents.end(), [](int extent) { return extent % 2 == 0; });
}

void Grid::list_parities() {
  const auto is_even = [&](int site) { return box.parity(site) == 0; };
  std::vector<int> sites;
  agree(lattice.communicator(), [&] { sites = partitioned(box.volume, is_even); });
  evens_ = static_cast<int>(std::count_if(sites.begin(), sites.end(), is_even));
  by_parity_ = device().keep("coarse sites", sites);
}

SiteList Grid::sites(Parity parity) const {
  if (parity == Parity::both) return {nullptr, box.volume};
  if (parity == Parity::even) return {by_parity_.get(), evens_};
  return {by_parity_.get() + evens_, box.volume - evens_};
}

void require_block(const Coordinates& local, const Coordinates& block) {
  for (int mu = 0; mu < 4; ++mu) {
    if (block[mu] > 0 && local[mu] % block[mu] == 0) continue;
    fail("the block {} does not fit: in direction {}, {} does not divide the local extent {}", to_text(block),
         direction_name(mu), block[mu], local[mu]);
  }
}

Blocking::Blocking(GridPtr grid, const Coordinates& block) : fine(std::move(grid)) {
  agree(fine->lattice.communicator(), [&] { require_block(fine->local, block); });
  Coordinates cell = fine->cell;
  for (int mu = 0; mu < 4; ++mu) cell[mu] *= block[mu];
  auto coarser = std::make_shared<Grid>(fine->lattice, cell);
  coarser->list_parities();
  coarse = coarser;

  const auto volume = static_cast<int>(product(block));
  std::vector<int> offsets;
  for (int way = 0; way <= ways; ++way) {
    const auto comes_first = [&](int n) {
      const Coordinates x = coordinates_of(n, block);
      if (way == ways) return (x[0] + x[1] + x[2] + x[3]) % 2 == 0;
      return x[direction_of(way)] == (is_forward(way) ? block[direction_of(way)] - 1 : 0);
    };
    for (const int n : partitioned(volume, comes_first)) {
      const Coordinates x = coordinates_of(n, block);
      offsets.push_back(std::inner_product(x.begin(), x.end(), fine->box.stride.values, 0));
    }
  }
  offsets_ = fine->device().keep("block sites", offsets);
  blocks = {fine->box, coarse->box, {block[0], block[1], block[2], block[3]}, volume, (volume + 1) / 2, offsets_.get()};
}

}  // namespace trefoil::detail
