#include "gauge/folded_boundary.hpp"

#include "core/fail.hpp"
#include "field/host_array.hpp"
#include "field/storage.hpp"
#include "lattice/rank_grid.hpp"
#include "trefoil/gauge/update.hpp"

namespace trefoil {
namespace detail {

Theta theta_to_apply(const Field& links, Theta theta) {
  if (theta == periodic || links.data().format.is_compressed_link()) return theta;
  const LinkSurvey found = survey(links);
  const Theta asked = theta;
  for (int mu = 0; mu < 4; ++mu) {
    if (found.along[mu].show_sign() && !leaves_boundary_to_links(asked, mu)) theta[mu] -= 1;
  }
  return theta;
}

void require_gauge_field(const Field& links, const Theta& theta) {
  if (links.data().format.is_compressed_link()) return;
  const LinkSurvey found = survey(links);
  if (found.unitarity > far_from_su3) {
    fail("the links are far from SU(3): off unitarity by up to {:.2g}. {}", found.unitarity, likely_nature(links));
  }
  for (int mu = 0; mu < 4; ++mu) {
    if (!found.along[mu].show_phase() || leaves_boundary_to_links(theta, mu)) continue;
    fail(
        "the links are far from SU(3): those in direction {} are unitary, but their determinants are not 1. They "
        "probably carry a boundary phase; theta 0,0,0,0 takes it as the boundary of the quarks",
        direction_name(mu));
  }
}

}  // namespace detail

using namespace detail;

template <FieldReal Real>
Theta remove_boundary_signs(GaugeField<Real>& u) {
  const Lattice& lattice = u.lattice();
  const LinkSurvey found = survey(u);
  Theta folded{};
  for (int mu = 0; mu < 4; ++mu) folded[mu] = found.along[mu].show_sign() ? 1 : 0;
  if (folded == periodic) return folded;
  HostValues links = u.download();
  for (std::int64_t n = 0; n < lattice.local_volume(); ++n) {
    const Coordinates x = coordinates_of(n, lattice.local_extents());
    for (int mu = 0; mu < 4; ++mu) {
      if (folded[mu] == 0 || lattice.origin()[mu] + x[mu] + 1 < lattice.extents()[mu]) continue;
      for (std::complex<double>& z : std::span(&links[9 * (4 * n + mu)], 9)) z = -z;
    }
  }
  u.upload(links);
  return folded;
}

template Theta remove_boundary_signs(GaugeField<double>&);
template Theta remove_boundary_signs(GaugeField<float>&);

}  // namespace trefoil
