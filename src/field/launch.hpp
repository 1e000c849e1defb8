// Runs a kernel over sites. A kernel is a functor with a `shape` and `operator()(const Site& x, int part)`.
// One that takes a WideSite instead is given packs of sites on a CPU.
#pragma once

#include <algorithm>

#include "core/chained_launch.hpp"
#include "core/collective.hpp"
#include "field/accessor.hpp"
#include "field/launch_shapes.hpp"
#include "field/sweep.hpp"

namespace trefoil::detail {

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

/// Runs `kernel(i)` for each i below `threads`.
template <class Kernel>
void for_range(const char* label, const Lattice& lattice, Queue queue, std::int64_t threads, const Kernel& kernel) {
#ifdef TREFOIL_CHAINED_LAUNCH
  if constexpr (Kernel::shape.chained) {
    const ExecutionSpace& instance = lattice.state().device.instances()[queue];
    launch_chained<Kernel::shape.threads, Kernel::shape.blocks>(label, instance, threads, kernel);
  } else
#endif
    Kokkos::parallel_for(label, range_policy<Kernel>(lattice, queue, threads), kernel);
}

template <class Kernel>
struct ForSites {
  static constexpr LaunchShape shape = Kernel::shape;
  static constexpr int sites_at_once = std::is_invocable_v<Kernel, WideSite, int> ? pack_size : 1;
  Sweep<lanes> sweep;
  Kernel kernel;

  TREFOIL_INLINE void operator()(std::int64_t thread) const {
    if constexpr (sites_at_once > 1) {
      sweep.visit_pack(static_cast<int>(thread), kernel);
    } else {
      sweep.visit(thread, kernel);
    }
  }
};

template <class Kernel>
void for_sites(const char* label, const Sites& sites, const Kernel& kernel) {
  constexpr int slab_sites = on_gpu ? Kernel::shape.slab_sites : shapes::host_slab_sites;
  const bool backwards = sites.backwards ? *sites.backwards : sites.lattice.state().device.turn_back(on_gpu);
  const Sweep<lanes> sweep(sites, slab_sites, backwards);
  for_range(label, sites.lattice, sites.queue, sweep.threads() / ForSites<Kernel>::sites_at_once,
            ForSites<Kernel>{sweep, kernel});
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
  Sweep<lanes> sweep;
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

template <class Kernel>
using ResultOf = std::invoke_result_t<Kernel, Site, int>;
template <Reduction reduction, class Kernel>
using ReducerOf = ReduceSites<reduction, sizeof(ResultOf<Kernel>) / sizeof(double), Kernel>;

/// Over this rank's sites. Kokkos waits for the result unless it goes into a View.
template <Reduction reduction, class Kernel, class Total>
void launch_reduction(const char* label, const Sites& sites, const Kernel& kernel, Total&& total) {
  const Sweep<lanes> sweep(sites, Kernel::shape.slab_sites, sites.lattice.state().device.turn_back(false));
  Kokkos::parallel_reduce(label, range_policy<Kernel>(sites.lattice, sites.queue, sweep.threads()),
                          ReducerOf<reduction, Kernel>{sweep, kernel}, std::forward<Total>(total));
}

/// Reduces the Array of doubles that the kernel returns, over sites and ranks.
template <Reduction reduction = Reduction::sum, class Kernel>
auto reduce_sites(const char* label, const Sites& sites, const Kernel& kernel) {
  typename ReducerOf<reduction, Kernel>::value_type total{};
  launch_reduction<reduction>(label, sites, kernel, total);
  ResultOf<Kernel> result{};
  std::copy(std::begin(total.values), std::end(total.values), std::begin(result.values));
  const std::span<double> values(std::begin(result.values), std::end(result.values));
  (reduction == Reduction::sum ? sum_over_ranks : max_over_ranks)(sites.lattice.communicator(), values);
  return result;
}

/// Sums them over this rank's sites into device or pinned memory, without waiting.
template <class Kernel, class Sums>
void begin_sum(const char* label, const Sites& sites, const Kernel& kernel, Sums* result) {
  using Total = typename ReducerOf<Reduction::sum, Kernel>::value_type;
  static_assert(sizeof(Sums) == sizeof(Total));
  using View = Kokkos::View<Total, MemorySpace, Kokkos::MemoryUnmanaged>;
  launch_reduction<Reduction::sum>(label, sites, kernel, View(reinterpret_cast<Total*>(result)));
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
