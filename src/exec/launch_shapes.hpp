// The one table of launch shapes. They are chosen for an H100, and change no result but the order of sums.
#pragma once

namespace trefoil::detail {

struct LaunchShape {
  int threads;  ///< in a block
  int blocks;   ///< that must fit a multiprocessor together, which caps a thread's registers
  /// A kernel sweeps through t in slabs of at most this many sites a time slice, so that the slices before and after
  /// are still in the L2 cache.
  int slab_sites = 32768;
  bool chained = true;  ///< see exec/chained_launch.hpp; the force and the clover term are 3% slower with it
};

namespace shapes {

/// On a CPU, for the L2 cache of one core.
inline constexpr int host_slab_sites = 1024;

template <class Real>
constexpr LaunchShape by_precision(LaunchShape in_double, LaunchShape in_single) {
  return sizeof(Real) == 8 ? in_double : in_single;
}

constexpr LaunchShape unchained(LaunchShape shape) {
  shape.chained = false;
  return shape;
}

inline constexpr LaunchShape streaming{128, 2};
template <class Real>
inline constexpr LaunchShape plaquette = by_precision<Real>({128, 3, 8192}, {128, 4});
template <class Real>
inline constexpr LaunchShape field_strength = by_precision<Real>(unchained({128, 2, 8192}), {128, 4, 16384});
inline constexpr LaunchShape staples{128, 2, 8192};
template <class Real>
inline constexpr LaunchShape covariant_sum = by_precision<Real>({128, 3, 16384}, {128, 5});
template <class Stored>
inline constexpr LaunchShape hop = sizeof(Stored) < 4 ? LaunchShape{128, 4} : by_precision<Stored>({128, 2}, {128, 3});
inline constexpr LaunchShape paired_hop{192, 2};
template <class Real>
inline constexpr LaunchShape site_term = by_precision<Real>({128, 2}, {128, 3});
template <class Real>
inline constexpr LaunchShape site_force = unchained(site_term<Real>);
template <class Real>
inline constexpr LaunchShape link_force = unchained(by_precision<Real>({128, 2, 4096}, {128, 3, 8192}));
/// A block of 256 holds the links of both parities of a tile, which read the same vectors.
template <class Real>
inline constexpr LaunchShape pair_force = by_precision<Real>({256, 1, 4096}, {128, 3, 8192});
/// For kernels that run in teams.
inline constexpr LaunchShape teams{128, 4};
template <class Stored>
inline constexpr LaunchShape coarse_rows = sizeof(Stored) < 4 ? LaunchShape{128, 8} : teams;
template <class Real>
inline constexpr LaunchShape tiles = by_precision<Real>({128, 2}, {128, 4});
inline constexpr LaunchShape stencil_tiles{128, 2};
template <class Real>
inline constexpr LaunchShape wide_tiles = by_precision<Real>({128, 2}, {128, 3});
inline constexpr LaunchShape rough_tiles{128, 5};

}  // namespace shapes
}  // namespace trefoil::detail
