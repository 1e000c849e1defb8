// The sites of one level of multigrid. They are numbered with x fastest, and any extent may be odd or 1.
#pragma once

#include "lattice/state.hpp"

namespace trefoil::detail {

/// A way is one of the 8 steps from a site: 0 to 3 go forward along x, y, z, t, and 4 to 7 backward.
inline constexpr int ways = 8;
/// Stands for the site term in a list of ways.
inline constexpr int site_way = 8;

TREFOIL_INLINE int direction_of(int way) { return way & 3; }
TREFOIL_INLINE bool is_forward(int way) { return way < 4; }
TREFOIL_INLINE int reverse_of(int way) { return way ^ 4; }

struct Neighbour {
  int site;      ///< wrapped around the box
  int face;      ///< its number within its slice
  bool crossed;  ///< whether the step leaves the box
};

/// This rank's sites.
struct Box {
  Array<int, 4> extent;
  Array<int, 4> stride;
  Array<int, 4> origin;
  Array<int, 4> global_extent;
  int volume;

  [[nodiscard]] TREFOIL_INLINE int coordinate(int site, int mu) const {
    return site / pick(stride, mu) % pick(extent, mu);
  }

  [[nodiscard]] TREFOIL_INLINE Neighbour neighbour(int site, int way) const {
    const int step = pick(stride, direction_of(way));
    const int size = pick(extent, direction_of(way));
    const int line = site / step;
    const int x = line % size;
    const bool crossed = is_forward(way) ? x == size - 1 : x == 0;
    const int distance = (crossed ? 1 - size : 1) * step;
    return {is_forward(way) ? site + distance : site - distance, site % step + line / size * step, crossed};
  }

  /// The site with the number `face` in the slice where coordinate mu is x.
  [[nodiscard]] TREFOIL_INLINE int in_slice(int mu, int x, int face) const {
    const int step = pick(stride, mu);
    return face % step + step * (x + pick(extent, mu) * (face / step));
  }

  [[nodiscard]] TREFOIL_INLINE int parity(int site) const {
    int sum = 0;
    TREFOIL_UNROLL
    for (int mu = 0; mu < 4; ++mu) sum += origin[mu] + coordinate(site, mu);
    return sum & 1;
  }

  [[nodiscard]] TREFOIL_INLINE std::int64_t global_number(int site) const {
    std::int64_t n = 0;
    TREFOIL_UNROLL
    for (int mu = 3; mu >= 0; --mu) n = n * global_extent[mu] + origin[mu] + coordinate(site, mu);
    return n;
  }
};

struct SiteList {
  const int* sites;  ///< null if it is all of them
  int count;

  TREFOIL_INLINE int operator[](int n) const { return sites == nullptr ? n : sites[n]; }
};

/// Some sites of one block.
struct BlockSites {
  const int* offsets;
  int first;
  int count;

  TREFOIL_INLINE int operator[](int n) const { return first + offsets[n]; }
};

/// Which sites of a box make up each site of a coarser one.
struct Blocks {
  Box fine;
  Box coarse;
  Array<int, 4> extent;
  int volume;
  int evens;
  /// For each way, the offsets of a block's sites, those whose step leaves it first. Then all, even ones first.
  const int* offsets;

  [[nodiscard]] TREFOIL_INLINE int first_site(int block) const {
    int site = 0;
    TREFOIL_UNROLL
    for (int mu = 0; mu < 4; ++mu) site += coarse.coordinate(block, mu) * extent[mu] * fine.stride[mu];
    return site;
  }

  [[nodiscard]] TREFOIL_INLINE BlockSites sites(int block, Parity parity = Parity::both) const {
    const BlockSites all{offsets + ways * volume, first_site(block), volume};
    if (parity == Parity::both) return all;
    if (fine.parity(all.first) == static_cast<int>(parity)) return {all.offsets, all.first, evens};
    return {all.offsets + evens, all.first, volume - evens};
  }

  /// With x fastest, which keeps neighbours close. That is the list of the last way.
  [[nodiscard]] TREFOIL_INLINE BlockSites in_order(int block) const {
    return {offsets + (ways - 1) * volume, first_site(block), volume};
  }

  /// The sites whose step along `way` leaves the block, or else the others.
  [[nodiscard]] TREFOIL_INLINE BlockSites stepping(int block, int way, bool leaving) const {
    const int surface = volume / pick(extent, direction_of(way));
    return {offsets + way * volume + (leaving ? 0 : surface), first_site(block), leaving ? surface : volume - surface};
  }
};

class Grid {
 public:
  /// Each site stands for a cell of the lattice, which divides its local extents.
  Grid(const Lattice& fine, const Coordinates& sites_per_cell);

  [[nodiscard]] Device& device() const { return lattice.state().device; }
  /// Whether a step always changes the parity.
  [[nodiscard]] bool is_checkerboard() const;
  /// One parity needs `list_parities` first.
  [[nodiscard]] SiteList sites(Parity parity) const;
  /// Collective.
  void list_parities();

  const Lattice lattice;
  const Coordinates cell;
  Coordinates extents{};
  Coordinates local{};
  Coordinates origin{};
  Box box{};

 private:
  std::shared_ptr<const int> by_parity_;
  int evens_ = 0;
};

using GridPtr = std::shared_ptr<const Grid>;

/// Refuses a block that does not divide the local extents.
void require_block(const Coordinates& local, const Coordinates& block);

/// A grid, and the coarser one that a block makes of it.
class Blocking {
 public:
  /// Collective.
  Blocking(GridPtr grid, const Coordinates& block);

  GridPtr fine;
  GridPtr coarse;
  Blocks blocks{};

 private:
  std::shared_ptr<const int> offsets_;
};

}  // namespace trefoil::detail
