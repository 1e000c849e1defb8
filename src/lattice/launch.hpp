// Runs a kernel over sites. A kernel is a functor with a `shape` and `operator()(const Site& x, int part)`.
// One that takes a WideSite instead is given packs of sites on a CPU.
#pragma once

#include "exec/launch.hpp"
#include "lattice/sweep.hpp"

namespace trefoil::detail {

static_assert(site_alignment % widest_tile == 0);

/// The sweep that gives a kernel the sites or the packs that it takes.
template <class Kernel>
using SweepFor =
    Sweep<widest_tile,
          Like<int, std::conditional_t<std::is_invocable_v<Kernel, Site, int>, int,
                                       std::conditional_t<std::is_invocable_v<Kernel, WideSite<double>, int>,
                                                          Wide<double>, Wide<float>>>>>;

template <class Kernel>
struct ForSites {
  static constexpr LaunchShape shape = Kernel::shape;
  SweepFor<Kernel> sweep;
  Kernel kernel;

  TREFOIL_INLINE void operator()(std::int64_t thread) const { sweep.visit(thread, kernel); }
};

template <class Kernel>
void for_sites(const char* label, const Sites& sites, const Kernel& kernel) {
  constexpr int slab_sites = on_gpu ? Kernel::shape.slab_sites : shapes::host_slab_sites;
  const bool backwards = sites.backwards ? *sites.backwards : device_of(sites.lattice).turn_back();
  const SweepFor<Kernel> sweep(sites, slab_sites, backwards);
  for_range(label, device_of(sites.lattice), sites.queue, sweep.threads(), ForSites<Kernel>{sweep, kernel});
}

/// `for_sites` for a kernel that reaches one site in each direction, into the halos or faces of the directions whose
/// bits are set. `exchange(meanwhile)` fetches those, and the rows that need none are done in the meantime.
template <class Kernel, class Fetch>
void for_sites_beside(const char* label, Sites sites, const Kernel& kernel, int directions, const Fetch& exchange) {
  LatticeState& lattice = sites.lattice.state();
  const FacePlan& rows = lattice.face_plan(lattice.overlaps_faces ? directions & ~1 : 0);
  if (rows.directions == 0) {
    exchange([] {});
    return for_sites(label, sites, kernel);
  }
  exchange([&] {
    Sites interior = sites;
    interior.skipped_faces = rows.directions;
    interior.queue = Queue::second;
    lattice.device.fork(Queue::second);
    for_sites(label, interior, kernel);
  });
  sites.shell = &rows;
  for_sites(label, sites, kernel);
  lattice.device.join(Queue::second);
}

/// The order in which a reduction visits the sites.
inline Sweep<widest_tile> in_order(const Sites& sites) { return {sites, shapes::streaming.slab_sites, false}; }

/// Reduces the Array of doubles that the kernel returns, over sites and ranks.
template <Reduction reduction = Reduction::sum, class Kernel>
auto reduce_sites(const char* label, const Sites& sites, const Kernel& kernel) {
  const SweepFor<Kernel> sweep(sites, Kernel::shape.slab_sites, false);
  return reduce_each<reduction>(label, device_of(sites.lattice), sweep, 1, [&](int) { return kernel; })[0];
}

/// The largest of the lanes' values, which are not negative. A NaN counts as infinite.
template <class Real>
TREFOIL_INLINE double largest_lane(const Real& x) {
  double largest = lane_of(x, 0);
  for (int lane = 1; lane < lanes_in<Real>; ++lane) largest = larger(larger(0, largest), lane_of(x, lane));
  return largest;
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
