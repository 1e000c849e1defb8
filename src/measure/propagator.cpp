#include "trefoil/measure/propagator.hpp"

#include <algorithm>
#include <numeric>

#include "core/fail.hpp"
#include "field/time_slices.hpp"
#include "interop/host_array.hpp"
#include "lattice/state.hpp"

namespace trefoil {

using namespace detail;

template <FieldReal Real>
void set_point_source(SpinorField<Real>& b, const Coordinates& site, int first) {
  const Lattice& lattice = b.lattice();
  Coordinates local{};
  bool here = true;
  for (int mu = 0; mu < 4; ++mu) {
    if (site[mu] < 0 || site[mu] >= lattice.extents()[mu]) {
      fail("the point source has {} = {}, beyond the extent {}", direction_name(mu), site[mu], lattice.extents()[mu]);
    }
    local[mu] = site[mu] - lattice.origin()[mu];
    here = here && local[mu] >= 0 && local[mu] < lattice.local_extents()[mu];
  }
  if (!holds(b.parity(), std::accumulate(site.begin(), site.end(), 0) % 2)) {
    fail("the point source at {} is not on the {} sites of its field", to_text(site), parity_name(b.parity()));
  }
  if (!boundary_of(lattice).has_quarks(local[3]))
    fail("the point source is on the slice {}, which has no quarks", site[3]);
  const int size = 12 * b.flavours();
  if (first < 0 || first > size - b.batch()) fail("a site has no {} unit vectors from number {} on", b.batch(), first);
  HostValues values = room_for_slices(b, lattice.local_extents()[3]);
  for (int i = 0; here && i < b.batch(); ++i) {
    values[(site_number(local, lattice.local_extents()) * b.batch() + i) * size + first + i] = 1;
  }
  b.upload(values);
}

template <FieldReal Real>
std::vector<double> time_slice_norm2(const SpinorField<Real>& x) {
  std::vector<double> sums(x.lattice().extents()[3]);
  for (const std::vector<double>& member : squared_slice_norms(x)) {
    std::transform(sums.begin(), sums.end(), member.begin(), sums.begin(), std::plus<>());
  }
  return sums;
}

template void set_point_source(SpinorField<double>&, const Coordinates&, int);
template void set_point_source(SpinorField<float>&, const Coordinates&, int);
template std::vector<double> time_slice_norm2(const SpinorField<double>&);
template std::vector<double> time_slice_norm2(const SpinorField<float>&);

}  // namespace trefoil
