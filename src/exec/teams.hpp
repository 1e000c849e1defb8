// Runs a kernel in Kokkos teams. A kernel is a functor with a `shape` and `operator()(Team& team)`.
//
// A team is made of warps: groups of threads with a barrier of their own. No kernel assumes their size or number, or
// that they run in lock step. On CUDA they are the hardware's. Other GPUs differ in theirs, so there the whole team is
// one warp, and on a CPU so is its one thread.
#pragma once

#include "exec/launch.hpp"

namespace trefoil::detail {

#ifdef KOKKOS_ENABLE_CUDA
inline constexpr int warp_size = 32;
inline constexpr int team_warps = 4;
#else
inline constexpr int warp_size = on_gpu ? 64 : 1;
inline constexpr int team_warps = 1;
#endif
inline constexpr int team_size = team_warps * warp_size;

/// Kokkos offers a team 48 KiB of shared memory, less 8 bytes a thread; its `scratch_size_max` assumes 1024 threads.
inline constexpr std::size_t max_shared_bytes = 46 << 10;

class Team {
 public:
  using Member = Kokkos::TeamPolicy<ExecutionSpace>::member_type;

  TREFOIL_INLINE Team(const Member& handle, int index, char* scratch)
      : member(handle), index_(index), scratch_(scratch) {}

  [[nodiscard]] TREFOIL_INLINE int index() const { return index_; }
  [[nodiscard]] TREFOIL_INLINE int rank() const { return on_gpu ? member.team_rank() : 0; }
  [[nodiscard]] TREFOIL_INLINE int warp() const { return rank() / warp_size; }
  [[nodiscard]] TREFOIL_INLINE int lane() const { return rank() % warp_size; }
  TREFOIL_INLINE void barrier() const {
    if (on_gpu) member.team_barrier();
  }
  /// For the threads of this warp alone.
  TREFOIL_INLINE void warp_barrier() const {
#ifdef __CUDA_ARCH__
    __syncwarp();
#else
    barrier();
#endif
  }

  /// Shares out `body(i)` for each i below `count`, with no barrier. A thread gets the same i at each call.
  template <class Body>
  TREFOIL_INLINE void for_threads(int count, const Body& body) const {
    for (int i = rank(); i < count; i += team_size) body(i);
  }

  /// The largest of the threads' own values, which are no NaN, for all of them.
  [[nodiscard]] TREFOIL_INLINE double maximum(double own) const {
    if (on_gpu) member.team_reduce(Kokkos::Max<double>(own));
    return own;
  }

  /// The largest `value(i)`, which is not negative, for all threads. A NaN counts as infinite.
  template <class Value>
  [[nodiscard]] TREFOIL_INLINE double largest(int count, const Value& value) const {
    double own = 0;
    for_threads(count, [&](int i) { own = larger(own, value(i)); });
    return maximum(own);
  }

  /// The next `count` items of the team's scratch memory. Wider types must be taken first, but for one that holds
  /// packs.
  template <class T>
  TREFOIL_INLINE T* take(int count) {
    if constexpr (alignof(T) > 16) scratch_ += -reinterpret_cast<std::uintptr_t>(scratch_) % alignof(T);
    T* items = reinterpret_cast<T*>(scratch_);
    scratch_ += count * sizeof(T);
    return items;
  }

  const Member& member;

 private:
  int index_;
  char* scratch_;
};

/// Where a kernel's scratch memory lies on a GPU.
enum class Scratch { shared, shared_if_it_fits };

template <class Kernel, Scratch scratch>
struct ForTeams {
  Kernel kernel;
  int level;
  int bytes;
  int last;  ///< 0 when going forwards

  TREFOIL_INLINE void operator()(const Team::Member& member) const {
    void* memory = member.team_scratch(on_gpu && scratch == Scratch::shared ? 0 : level).get_shmem_aligned(bytes, 16);
#ifdef __CUDA_ARCH__
    if constexpr (scratch == Scratch::shared) __builtin_assume(__isShared(memory));
#endif
    Team team(member, abs(last - member.league_rank()), static_cast<char*>(memory));
    kernel(team);
  }
};

template <Scratch scratch = Scratch::shared, class Kernel>
void for_teams(const char* label, Device& device, std::int64_t teams, std::size_t bytes, const Kernel& kernel) {
  if (teams == 0) return;
  if (!on_gpu) bytes += 128;  // to align packs
  const int level = on_gpu && bytes <= max_shared_bytes ? 0 : 1;
  Kokkos::TeamPolicy<ExecutionSpace, Bounds<Kernel>> policy(device.instances()[Queue::main], static_cast<int>(teams),
                                                            team_size);
  policy.set_scratch_size(level, Kokkos::PerTeam(static_cast<int>(bytes) + 32));
  const int last = device.turn_back() ? static_cast<int>(teams) - 1 : 0;
  Kokkos::parallel_for(label, lightweight(policy),
                       ForTeams<Kernel, scratch>{kernel, level, static_cast<int>(bytes) + 16, last});
}

/// How many teams it takes to give each of `jobs` a warp.
inline std::int64_t teams_for_warps(std::int64_t jobs) { return (jobs + team_warps - 1) / team_warps; }

}  // namespace trefoil::detail
