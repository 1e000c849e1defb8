#include "field/time_slices.hpp"

#include "field/launch.hpp"
#include "field/vectors.hpp"

namespace trefoil::detail {
namespace {

/// Each thread sums a share of one slice of one member: every `shares`-th site, so that neighbouring threads read
/// neighbouring sites. One launch serves all slices, where a reduction for each would mostly wait.
struct SumShares {
  static constexpr LaunchShape shape = shapes::streaming;
  AnySpinors x;
  int slices;
  int slice_sites;  ///< of one parity
  int shares;
  double* sums;  ///< [member][slice][share]

  TREFOIL_INLINE void operator()(std::int64_t thread) const {
    const auto share = static_cast<int>(thread % shares);
    const auto t = static_cast<int>(thread / shares % slices);
    const auto member = static_cast<int>(thread / shares / slices);
    double sum = 0;
    for (int parity = 0; parity < 2; ++parity) {
      if (x.location.begin(parity, 0) == nullptr) continue;
      for (int n = share; n < slice_sites; n += shares) {
        sum += norm2(x(Point{2 * (t * slice_sites + n), 0, 0, parity}, member));
      }
    }
    sums[thread] = sum;
  }
};

struct ZeroSites {
  static constexpr LaunchShape shape = shapes::streaming;
  AnySpinors x;

  TREFOIL_INLINE void operator()(const Site& site, int member) const { x.store(site, member, {}); }
};

}  // namespace

std::vector<std::vector<double>> squared_slice_norms(const Field& x) {
  const Lattice& lattice = x.lattice();
  Device& device = lattice.state().device;
  const int members = x.data().parts;
  const int slices = lattice.local_extents()[3];
  const int slice_sites = lattice.state().geometry.half_volume / slices;
  const int shares = on_gpu ? std::clamp((1 << 15) / (members * slices), 1, slice_sites) : 1;
  const std::int64_t threads = std::int64_t{members} * slices * shares;
  const Location location = reading(x);
  auto* shared = device.mailbox<double>(threads);
  for_range("trefoil::field::slice_norms", device, Queue::main, threads,
            SumShares{{location}, slices, slice_sites, shares, shared});
  device.fence();

  const int extent = lattice.extents()[3];
  std::vector<double> sums(static_cast<std::size_t>(members) * extent);
  for (std::int64_t thread = 0; thread < threads; ++thread) {
    const std::int64_t row = thread / shares;
    sums[row / slices * extent + lattice.origin()[3] + row % slices] += shared[thread];
  }
  sum_over_ranks(lattice.communicator(), sums);
  std::vector<std::vector<double>> norms;
  for (auto first = sums.begin(); first != sums.end(); first += extent) norms.emplace_back(first, first + extent);
  return sum_flavours(std::move(norms), x);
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
