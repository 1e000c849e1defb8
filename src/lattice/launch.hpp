// Runs a kernel over sites. A kernel is a functor with a `shape` and `operator()(const Site& x, int part)`.
// One that takes a WideSite instead is given packs of sites on a CPU.
#pragma once

#include "exec/launch.hpp"
#include "lattice/sweep.hpp"

namespace trefoil::detail {

static_assert(site_alignment % lanes == 0);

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
  const bool backwards = sites.backwards ? *sites.backwards : device_of(sites.lattice).turn_back();
  const Sweep<lanes> sweep(sites, slab_sites, backwards);
  for_range(label, device_of(sites.lattice), sites.queue, sweep.threads() / ForSites<Kernel>::sites_at_once,
            ForSites<Kernel>{sweep, kernel});
}

/// The order in which a reduction visits the sites.
inline Sweep<lanes> in_order(const Sites& sites, const LaunchShape& shape = shapes::streaming) {
  return {sites, shape.slab_sites, false};
}

/// Reduces the Array of doubles that the kernel returns, over sites and ranks.
template <Reduction reduction = Reduction::sum, class Kernel>
auto reduce_sites(const char* label, const Sites& sites, const Kernel& kernel) {
  return reduce_each<reduction>(label, device_of(sites.lattice), in_order(sites, Kernel::shape), 1,
                                [&](int) { return kernel; })[0];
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
  const Buffer<double> density = device_of(lattice).borrow<double>("density", lattice.local_volume());
  for_sites(label, {lattice}, StoreDensity<Kernel>{kernel, density.get()});
  return reduce_sites("trefoil::lattice::sum", {lattice}, LoadDensity{density.get()})[0];
}

}  // namespace trefoil::detail
