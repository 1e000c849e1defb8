// Runs a kernel over sites. A kernel is a functor with a `shape` and `operator()(const Site& x, int part)`.
#pragma once

#include <algorithm>
#include <cstdlib>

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
};

/// Deals out sites and parts to threads. All parts and both parities of a tile are next to each other, because they
/// read the same neighbours.
class Sweep {
 public:
  explicit Sweep(const Sites& sites)
      : geometry_(sites.lattice.state().geometry),
        parts_(sites.parts),
        both_(sites.parity == Parity::both ? 1 : 0),
        parity_(sites.parity == Parity::odd ? 1 : 0),
        count_(sites.shell != nullptr ? sites.shell->shell_count : geometry_.half_volume),
        list_(sites.shell != nullptr ? sites.shell->shell.get() : nullptr),
        slab_(slab_depth(geometry_) * geometry_.stride[2] / 2),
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
  static int slab_depth(const Geometry& geometry) {
    const char* knob = std::getenv("SLAB");
    int depth = std::clamp((knob ? std::atoi(knob) : shapes::slab_sites) / geometry.stride[2], 1, geometry.extent[2]);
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

template <class Kernel>
auto range_policy(const Lattice& lattice, Queue queue, std::int64_t threads) {
  using Bounds = Kokkos::LaunchBounds<Kernel::shape.threads, Kernel::shape.blocks>;
  using Policy = Kokkos::RangePolicy<ExecutionSpace, Kokkos::IndexType<std::int64_t>, Bounds>;
  // Without the hint, a large functor goes through constant memory, which makes launches wait for each other.
  return Kokkos::Experimental::require(Policy(lattice.state().device.instances()[queue], 0, threads),
                                       Kokkos::Experimental::WorkItemProperty::HintLightWeight);
}

/// Runs `kernel(i)` for each i below `threads`.
template <class Kernel>
void for_range(const char* label, const Lattice& lattice, Queue queue, std::int64_t threads, const Kernel& kernel) {
  Kokkos::parallel_for(label, range_policy<Kernel>(lattice, queue, threads), kernel);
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
  const Sweep sweep(sites);
  for_range(label, sites.lattice, Queue::main, sweep.threads(), ForSites<Kernel>{sweep, kernel});
}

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
    return reduction == Reduction::sum ? a + b : (b > a ? b : a);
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
  const Sweep sweep(sites);
  typename Reducer::value_type total{};
  Kokkos::parallel_reduce(label, range_policy<Kernel>(sites.lattice, Queue::main, sweep.threads()),
                          Reducer{sweep, kernel}, total);
  all_reduce(sites.lattice.communicator(), total.values, reduction == Reduction::sum ? MPI_SUM : MPI_MAX);
  Result result{};
  std::copy_n(total.values, count, result.values);
  return result;
}

/// All sites and parts of a field.
inline Sites sites_of(const Field& field) { return {field.lattice(), field.parity(), field.data().parts}; }

}  // namespace trefoil::detail
