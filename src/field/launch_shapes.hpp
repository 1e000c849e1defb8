// The one table of launch shapes. They were measured on an H100 and change no result but the order of sums.
#pragma once

namespace trefoil::detail {

/// Threads in a block, and the blocks that must fit a multiprocessor together: that caps a thread's registers.
struct LaunchShape {
  int threads;
  int blocks;
};

namespace shapes {

inline constexpr LaunchShape streaming{128, 2};
template <class Real>
inline constexpr LaunchShape plaquette{128, sizeof(Real) == 8 ? 2 : 4};
template <class Real>
inline constexpr LaunchShape field_strength{128, sizeof(Real) == 8 ? 2 : 4};
template <class Real>
inline constexpr LaunchShape hop{128, sizeof(Real) == 8 ? 2 : 4};
template <class Real>
inline constexpr LaunchShape site_term{128, sizeof(Real) == 8 ? 2 : 3};
template <class Real>
inline constexpr LaunchShape link_force{128, sizeof(Real) == 8 ? 2 : 3};

/// Kernels sweep through t in slabs of at most this many sites a time slice, so that the slices before and after
/// are still in the L2 cache.
inline constexpr int slab_sites = 8192;

}  // namespace shapes
}  // namespace trefoil::detail
