// Runs a kernel over sites. A kernel is a functor with a `shape` and `operator()(const Site& x, int part)`.
#pragma once

#include <algorithm>

#include "core/collective.hpp"
#include "field/accessor.hpp"
#include "field/launch_shapes.hpp"

namespace trefoil::detail {

/// The work of one launch: each of `parts` threads for each site of a parity.
struct Sites {
  const Lattice& lattice;
  Parity parity = Parity::both;
  int parts = 1;
  /// If set, the sites on these faces only.
  const FacePlan* shell = nullptr;
  /// How many times more data a site has than the kernel's shape assumes.
  int weight = 1;
};

/// Deals out sites and parts to threads. All parts and both parities of a tile are next to each other, because they
/// read the same neighbours.
class Sweep {
 public:
  Sweep(const Sites& sites, int slab_sites)
      : geometry_(sites.lattice.state().geometry),
        parts_(sites.parts),
        both_(sites.parity == Parity::both ? 1 : 0),
        parity_(sites.parity == Parity::odd ? 1 : 0),
        count_(sites.shell != nullptr ? sites.shell->shell_count : geometry_.half_volume),
        list_(sites.shell != nullptr ? sites.shell->shell.get() : nullptr),
        slab_(slab_depth(geometry_, slab_sites / sites.weight) * geometry_.stride[2] / 2),
        slices_(geometry_.extent[3]) {}

  [[nodiscard]] std::int64_t threads() const { return (std::int64_t{aligned_sites(count_)} * parts_.value()) << both_; }

  template <class Body>
  TREFOIL_INLINE void visit(std::int64_t thread, const Body& body) const {
    auto tile = static_cast<int>(static_cast<std::uint64_t>(thread) / lanes);
    const int part = parts_.split(tile);
    const int parity = parity_ | (tile & both_);
    int n = (tile >> both_) * lanes + static_cast<int>(thread & (lanes - 1));
    if (n >= count_) return;
    int index = 0;
    if (list_ != nullptr) {
      index = list_[parity * count_ + n];
    } else {
      const int in_slab = slab_.split(n);
      const int t = slices_.split(n);
      index = in_slab + n * slab_.value() + t * (geometry_.stride[3] / 2);
    }
    body(Site(geometry_, parity, index), part);
  }

 private:
  static int slab_depth(const Geometry& geometry, int slab_sites) {
    int depth = std::clamp(slab_sites / geometry.stride[2], 1, geometry.extent[2]);
    while (geometry.extent[2] % depth != 0) --depth;
    return depth;
  }

  Geometry geometry_;
  Divisor parts_;
  int both_;
  int parity_;
  int count_;
  const int* list_;
  Divisor slab_;
  Divisor slices_;
};

/// Without this hint, a large functor goes through constant memory, which makes launches wait for each other.
template <class Policy>
auto lightweight(const Policy& policy) {
  return Kokkos::Experimental::require(policy, Kokkos::Experimental::WorkItemProperty::HintLightWeight);
}

template <class Kernel>
using Bounds = Kokkos::LaunchBounds<Kernel::shape.threads, Kernel::shape.blocks>;

template <class Kernel>
auto range_policy(const Lattice& lattice, Queue queue, std::int64_t threads) {
  using Policy = Kokkos::RangePolicy<ExecutionSpace, Kokkos::IndexType<std::int64_t>, Bounds<Kernel>>;
  return lightweight(Policy(lattice.state().device.instances()[queue], 0, threads));
}

template <class Kernel>
struct InTeams {
  Kernel kernel;
  std::int64_t threads;

  template <class Team>
  TREFOIL_INLINE void operator()(const Team& team) const {
    const std::int64_t thread = std::int64_t{team.league_rank()} * team.team_size() + team.team_rank();
    if (thread < threads) kernel(thread);
  }
};

/// Runs `kernel(i)` for each i below `threads`.
template <class Kernel>
void for_range(const char* label, const Lattice& lattice, Queue queue, std::int64_t threads, const Kernel& kernel) {
  if constexpr (on_gpu && Kernel::shape.threads > 128) {
    constexpr int size = Kernel::shape.threads;
    // A range policy takes its bounds as a limit only, and picks blocks of 128 where they fill the GPU as well.
    const Kokkos::TeamPolicy<ExecutionSpace, Bounds<Kernel>> policy(
        lattice.state().device.instances()[queue], static_cast<int>((threads + size - 1) / size), size);
    Kokkos::parallel_for(label, lightweight(policy), InTeams<Kernel>{kernel, threads});
  } else {
    Kokkos::parallel_for(label, range_policy<Kernel>(lattice, queue, threads), kernel);
  }
}

template <class Kernel>
struct ForSites {
  static constexpr LaunchShape shape = Kernel::shape;
  Sweep sweep;
  Kernel kernel;

  TREFOIL_INLINE void operator()(std::int64_t thread) const { sweep.visit(thread, kernel); }
};

template <class Kernel>
void for_sites(const char* label, const Sites& sites, const Kernel& kernel) {
  const Sweep sweep(sites, Kernel::shape.slab_sites);
  for_range(label, sites.lattice, Queue::main, sweep.threads(), ForSites<Kernel>{sweep, kernel});
}

/// A NaN counts as infinite, so that it is not lost.
TREFOIL_INLINE double larger(double a, double b) { return std::isnan(b) ? HUGE_VAL : fmax(a, b); }

/// `max` is for values that are not negative.
enum class Reduction { sum, max };

template <Reduction reduction, int count, class Kernel>
struct ReduceSites {
  struct value_type {
    double values[count];
  };
  Sweep sweep;
  Kernel kernel;

  static TREFOIL_INLINE double combine(double a, double b) {
    return reduction == Reduction::sum ? a + b : larger(a, b);
  }
  TREFOIL_INLINE void init(value_type& total) const { total = {}; }
  TREFOIL_INLINE void join(Joined<value_type>& total, const Joined<value_type>& other) const {
    for (int k = 0; k < count; ++k) total.values[k] = combine(total.values[k], other.values[k]);
  }
  TREFOIL_INLINE void operator()(std::int64_t thread, value_type& total) const {
    sweep.visit(thread, [&](const Site& x, int part) {
      const Array<double, count> term = kernel(x, part);
      for (int k = 0; k < count; ++k) total.values[k] = combine(total.values[k], term[k]);
    });
  }
};

/// Reduces the Array of doubles that the kernel returns, over sites and ranks.
template <Reduction reduction = Reduction::sum, class Kernel>
auto reduce_sites(const char* label, const Sites& sites, const Kernel& kernel) {
  using Result = decltype(kernel(std::declval<Site>(), 0));
  constexpr int count = sizeof(Result) / sizeof(double);
  using Reducer = ReduceSites<reduction, count, Kernel>;
  const Sweep sweep(sites, Kernel::shape.slab_sites);
  typename Reducer::value_type total{};
  Kokkos::parallel_reduce(label, range_policy<Kernel>(sites.lattice, Queue::main, sweep.threads()),
                          Reducer{sweep, kernel}, total);
  all_reduce(sites.lattice.communicator(), total.values, reduction == Reduction::sum ? MPI_SUM : MPI_MAX);
  Result result{};
  std::copy_n(total.values, count, result.values);
  return result;
}

template <class Kernel>
struct StoreDensity {
  static constexpr LaunchShape shape = Kernel::shape;
  Kernel kernel;
  double* density;

  TREFOIL_INLINE void operator()(const Site& x, int) const { density[x.number] = kernel(x); }
};

struct LoadDensity {
  static constexpr LaunchShape shape = shapes::streaming;
  const double* density;

  TREFOIL_INLINE Array<double, 1> operator()(const Site& x, int) const { return {density[x.number]}; }
};

/// The sum of `kernel(x)` over the lattice, for a kernel that reads neighbours. A reduction would deal out the sites
/// in an order of its own, which loses them from the cache.
template <class Kernel>
double sum_stencil(const char* label, const Lattice& lattice, const Kernel& kernel) {
  const Buffer buffer = lattice.state().device.borrow("density", lattice.local_volume() * sizeof(double));
  auto* density = reinterpret_cast<double*>(buffer.get());
  for_sites(label, {lattice}, StoreDensity<Kernel>{kernel, density});
  return reduce_sites("trefoil::field::sum", {lattice}, LoadDensity{density})[0];
}

/// All sites and parts of a field.
inline Sites sites_of(const Field& field) { return {field.lattice(), field.parity(), field.data().parts}; }

}  // namespace trefoil::detail
