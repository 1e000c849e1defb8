#include "field/time_slices.hpp"

#include "field/launch.hpp"
#include "field/vectors.hpp"

namespace trefoil::detail {
namespace {

/// Each thread sums a share of one slice of one series: every `shares`-th item, so that neighbouring threads read
/// neighbouring ones. One launch serves all slices, where a reduction for each would mostly wait.
template <class Items>
struct SumShares {
  static constexpr LaunchShape shape = shapes::streaming;
  Items item;
  int slices;
  int slice_items;
  int shares;
  double* sums;  ///< [series][slice][share]

  TREFOIL_INLINE void operator()(std::int64_t thread) const {
    const auto share = static_cast<int>(thread % shares);
    const auto t = static_cast<int>(thread / shares % slices);
    const auto series = static_cast<int>(thread / shares / slices);
    double sum = 0;
    for (int n = share; n < slice_items; n += shares) sum += item(series, t * slice_items + n);
    sums[thread] = sum;
  }
};

/// An item is a site of each parity that the field has.
struct SquaredNorms {
  AnySpinors x;

  TREFOIL_INLINE double operator()(int part, int index) const {
    double sum = 0;
    for (int parity = 0; parity < 2; ++parity) {
      if (x.location.begin(parity, 0) != nullptr) sum += norm2(x(Point{2 * index, 0, 0, parity}, part));
    }
    return sum;
  }
};

struct Densities {
  const double* values;
  std::int64_t sites;

  TREFOIL_INLINE double operator()(int series, int site) const { return values[series * sites + site]; }
};

template <class Items>
SliceSums sum_items(const char* label, const Lattice& lattice, int count, std::int64_t items, const Items& item) {
  Device& device = lattice.state().device;
  const int slices = lattice.local_extents()[3];
  const auto slice_items = static_cast<int>(items / slices);
  const int shares = on_gpu ? std::clamp((1 << 15) / (count * slices), 1, slice_items) : 1;
  const std::int64_t threads = std::int64_t{count} * slices * shares;
  auto* shared = device.mailbox<double>(threads);
  for_range(label, device, Queue::main, threads, SumShares<Items>{item, slices, slice_items, shares, shared});
  device.fence();

  const int extent = lattice.extents()[3];
  std::vector<double> sums(static_cast<std::size_t>(count) * extent);
  for (std::int64_t thread = 0; thread < threads; ++thread) {
    const std::int64_t row = thread / shares;
    sums[row / slices * extent + lattice.origin()[3] + row % slices] += shared[thread];
  }
  sum_over_ranks(lattice.communicator(), sums);
  SliceSums series;
  for (auto first = sums.begin(); first != sums.end(); first += extent) series.emplace_back(first, first + extent);
  return series;
}

struct ZeroSites {
  static constexpr LaunchShape shape = shapes::streaming;
  AnySpinors x;

  TREFOIL_INLINE void operator()(const Site& site, int member) const { x.store(site, member, {}); }
};

}  // namespace

SliceSums squared_slice_norms(const Field& x) {
  const Lattice& lattice = x.lattice();
  return sum_flavours(sum_items("trefoil::field::slice_norms", lattice, parts_of(x), lattice.local_volume() / 2,
                                SquaredNorms{{reading(x)}}),
                      x);
}

SliceSums sum_slices(const Lattice& lattice, const double* densities, int count) {
  return sum_items("trefoil::field::sum_slices", lattice, count, lattice.local_volume(),
                   Densities{densities, lattice.local_volume()});
}

void zero_slice(Field& x, int t) {
  const Location location = writing(x);
  Sites sites = sites_of(x);
  const int local = t - x.lattice().origin()[3];
  if (local < 0 || local >= sites.slices.end) return;
  sites.slices = {local, local + 1};
  for_sites("trefoil::field::zero_slice", sites, ZeroSites{{location}});
}

void confine_quarks(Field& x) {
  const BoundaryKind kind = x.lattice().boundary().kind;
  if (kind == BoundaryKind::periodic || x.data().format.is_site_major()) return;
  zero_slice(x, 0);
  if (kind == BoundaryKind::open) zero_slice(x, x.lattice().extents()[3] - 1);
}

Field confined(const Field& x) {
  if (boundary_of(x.lattice()).is_periodic() || x.data().format.is_site_major()) return share(x);
  Field inside = scratch_like(x);
  copy(inside, x);
  confine_quarks(inside);
  return inside;
}

}  // namespace trefoil::detail
