#include "gauge/folded_boundary.hpp"

#include "core/fail.hpp"
#include "field/storage.hpp"
#include "lattice/rank_grid.hpp"

namespace trefoil::detail {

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
  const TimeBoundary& boundary = links.lattice().boundary();
  if (links.data().format.is_compressed_link() && boundary.kind == BoundaryKind::periodic) return;
  const LinkSurvey found = survey(links);
  if (!(found.boundary <= 1e-3)) {  // links in 16 bits are off by 1e-4
    fail("the links do not have the boundary {}: {}", to_text(boundary),
         boundary.kind == BoundaryKind::open ? "the time links of their last slice are not zero"
         : found.shows_fixed_slice           ? "their first slice is fixed at other angles"
                                             : "their first slice is not fixed");
  }
  if (found.shows_fixed_slice && boundary.kind != BoundaryKind::sf) {
    fail("the links do not have the boundary {}: their first slice is fixed, as with the boundary sf",
         to_text(boundary));
  }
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

}  // namespace trefoil::detail
