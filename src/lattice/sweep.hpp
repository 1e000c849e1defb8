// The order in which the threads of a launch visit sites.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "lattice/state.hpp"

namespace trefoil::detail {

/// A range of the time slices of a rank's block.
struct Slices {
  int first;
  int end;

  [[nodiscard]] int size() const { return end - first; }
  /// The `count` that a sweep meets first, and the rest.
  [[nodiscard]] std::pair<Slices, Slices> split(int count, bool backwards) const {
    if (backwards) return {{end - count, end}, {first, end - count}};
    return {{first, first + count}, {first + count, end}};
  }
};

/// The work of one launch: each of `parts` threads for each site of a parity.
struct Sites {
  const Lattice& lattice;
  Parity parity = Parity::both;
  int parts = 1;
  /// If set, the sites on these faces only.
  const FacePlan* shell = nullptr;
  /// Sites on the faces of these directions are left out.
  int skipped_faces = 0;
  /// How many times more data a site has than the kernel's shape assumes.
  int weight = 1;
  Queue queue = Queue::main;
  /// A shell must have as many sites on each time slice, or be visited whole.
  Slices slices{0, lattice.local_extents()[3]};
  /// By default, the other way than the last launch.
  std::optional<bool> backwards{};
};

/// A slab has all x and t, and this much of y and z.
struct SlabExtents {
  int y;
  int z;
};

/// The largest number up to `most`, which is at least 1, that divides the extent.
inline int largest_divisor(int extent, int most) {
  int divisor = std::min(most, extent);
  while (extent % divisor != 0) --divisor;
  return divisor;
}

/// The slab with the least surface that has at most `sites` sites in a time slice, or else the smallest.
inline SlabExtents choose_slab(const Geometry& geometry, int sites, int tile_sites) {
  const Array<int, 4>& extent = geometry.extent;
  SlabExtents best{extent[1], 1};
  double least = HUGE_VAL;
  for (int y = extent[1]; y > 0; --y) {
    if (extent[1] % y != 0 || (y < extent[1] && extent[0] * y / 2 % tile_sites != 0)) continue;  // tiles stay whole
    const int z = largest_divisor(extent[2], std::max(sites / (extent[0] * y), 1));
    const double excess = std::max(extent[0] * y * z - sites, 0);
    const double cost = excess + (y < extent[1] ? 1.0 / y : 0) + (z < extent[2] ? 1.0 / z : 0);
    if (cost >= least) continue;
    least = cost;
    best = {y, z};
  }
  return best;
}

/// The same for packs, which prefetch the sites that follow in memory. So the slab has all y, and at least two z.
inline SlabExtents choose_unbroken_slab(const Geometry& geometry, int sites) {
  return {geometry.extent[1], largest_divisor(geometry.extent[2], std::max(sites / geometry.stride[2], 2))};
}

/// Deals out sites and parts to threads, slab by slab. All parts and both parities of a tile are next to each other,
/// because they read the same neighbours. If `Int` is a pack, a thread takes that many sites.
template <int tile_sites, class Int = int>
class Sweep {
 public:
  using Place = SiteOf<Int>;

  Sweep(const Sites& sites, int slab_sites, bool backwards)
      : geometry_(sites.lattice.state().geometry),
        parts_(sites.parts),
        both_(sites.parity == Parity::both ? 1 : 0),
        parity_(sites.parity == Parity::odd ? 1 : 0),
        listed_(sites.shell != nullptr ? sites.shell->shell_count : geometry_.half_volume),
        count_(static_cast<int>(std::int64_t{listed_} * sites.slices.size() / geometry_.extent[3])),
        first_(listed_ / geometry_.extent[3] * sites.slices.first),
        list_(sites.shell != nullptr ? sites.shell->shell.get() : nullptr),
        skipped_faces_(sites.skipped_faces),
        last_tile_(backwards ? static_cast<int>(threads() / tile_sites) - 1 : 0) {
    const SlabExtents slab = lanes_in<Int> == 1 ? choose_slab(geometry_, slab_sites / sites.weight, tile_sites)
                                                : choose_unbroken_slab(geometry_, slab_sites / sites.weight);
    const int run = geometry_.stride[1] * slab.y / 2;
    digit_ = {Divisor(run), Divisor(slab.z), Divisor(sites.slices.size()), Divisor(geometry_.extent[1] / slab.y)};
    stride_ = {geometry_.stride[2] / 2, geometry_.stride[3] / 2, run, geometry_.stride[2] / 2 * slab.z};
  }

  [[nodiscard]] std::int64_t threads() const {
    return (std::int64_t{aligned_sites(count_) / lanes_in<Int>} * parts_.value()) << both_;
  }

  template <class Body>
  TREFOIL_INLINE void visit(std::int64_t thread, const Body& body) const {
    if constexpr (lanes_in<Int> == 1) {
      visit_site(thread, body);
    } else {
      visit_pack(static_cast<int>(thread), body);
    }
  }

 private:
  template <class Body>
  TREFOIL_INLINE void visit_site(std::int64_t thread, const Body& body) const {
    int tile = abs(last_tile_ - static_cast<int>(static_cast<std::uint64_t>(thread) / tile_sites));
    const int part = parts_.split(tile);
    const int parity = parity_ | (tile & both_);
    const int n = (tile >> both_) * tile_sites + static_cast<int>(thread & (tile_sites - 1));
    if (n >= count_) return;
    const Site x(geometry_, parity, list_ != nullptr ? list_[parity * listed_ + first_ + n] : index_of(n));
    if (skipped_faces_ == 0 || (x.faces() & skipped_faces_) == 0) body(x, part);
  }

  /// Lanes without a site repeat that of another, and store what it stores.
  template <class Body>
  TREFOIL_INLINE void visit_pack(int pack, const Body& body) const {
    const int part = parts_.split(pack);
    const int parity = parity_ | (pack & both_);
    const int first = (pack >> both_) * lanes_in<Int>;
    if (first >= count_) return;
    Int n = first + by_lane<int, Int>([](int lane) { return lane; });
    n = select(n < count_, n, Int(count_ - 1));
    Int index = 0;
    if (list_ != nullptr) {
      index = by_lane<int, Int>([&](int lane) { return list_[parity * listed_ + first_ + lane_of(n, lane)]; });
    } else {
      index = (digit_[0].value() & (lanes_in<Int> - 1)) == 0 ? index_of(first) + (n - first) : index_of(n);
    }
    if (skipped_faces_ != 0) {
      const Int skipped = (Place(geometry_, parity, index).faces() & skipped_faces_) != 0;
      if (all(skipped)) return;
      int kept = 0;
      while (lane_of(skipped, kept) != 0) ++kept;
      index = select(skipped, Int(lane_of(index, kept)), index);
    }
    body(Place(geometry_, parity, index), part);
  }

  template <class Number>
  [[nodiscard]] TREFOIL_INLINE Number index_of(Number n) const {
    Number index = digit_[0].split(n);
    TREFOIL_UNROLL
    for (int k = 1; k < 4; ++k) index += digit_[k].split(n) * stride_[k - 1];
    return index + n * stride_[3] + first_;
  }

  Geometry geometry_;
  Divisor parts_;
  int both_;
  int parity_;
  int listed_;  // sites of a parity on all slices
  int count_;
  int first_;
  const int* list_;
  int skipped_faces_;
  int last_tile_;            // 0 when going forwards
  Array<Divisor, 4> digit_;  // x and y within the slab, z within it, t, and the slab in y; the rest is the slab in z
  Array<int, 4> stride_{};   // of the digits after the first
};

}  // namespace trefoil::detail
