#include "lattice/boundary.hpp"

#include <fmt/format.h>

#include "core/fail.hpp"

namespace trefoil {

const char* boundary_name(BoundaryKind kind) {
  constexpr std::array names{"periodic", "open", "sf", "open_sf"};
  return names.at(static_cast<int>(kind));
}

namespace detail {

TimeBoundary checked_boundary(TimeBoundary boundary, const Coordinates& extents) {
  if (boundary.kind != BoundaryKind::periodic && extents[3] < 4) {
    fail("the boundary {} needs at least 4 time slices, not {}", boundary_name(boundary.kind), extents[3]);
  }
  const auto [a, b, last_a, last_b] = boundary.sf_angles;
  if (boundary.kind == BoundaryKind::open_sf && (a != 0 || b != 0) && last_a == 0 && last_b == 0) {
    fail("the boundary open_sf uses only the last two of its four angles, and only the first two are given");
  }
  for (int k = 0; k < 4; ++k) {
    if (!std::isfinite(boundary.sf_angles[k])) fail("an angle of the boundary is not a finite number");
    const bool is_used = boundary.kind == BoundaryKind::sf || (boundary.kind == BoundaryKind::open_sf && k >= 2);
    if (!is_used || boundary.sf_angles[k] == 0) boundary.sf_angles[k] = 0;  // and never -0
  }
  return boundary;
}

std::string to_text(const TimeBoundary& boundary) {
  if (boundary.kind == BoundaryKind::periodic || boundary.kind == BoundaryKind::open)
    return boundary_name(boundary.kind);
  return fmt::format("{} {}", boundary_name(boundary.kind), fmt::join(boundary.sf_angles, " "));
}

Boundary::Boundary(const RankGrid& grid, const TimeBoundary& time) : kind_(time.kind) {
  for (int mu = 0; mu < 4; ++mu) {
    if (grid.position[mu] == 0) lower_ends_ |= 1 << mu;
    if (grid.position[mu] == grid.ranks[mu] - 1) upper_ends_ |= 1 << mu;
    extents_[mu] = grid.extents[mu];
    angles_[mu] = time.sf_angles[mu];
  }
  if (is_periodic()) return;
  first_end_ = -grid.origin[3];
  last_end_ = first_end_ + grid.extents[3] - (kind_ == BoundaryKind::open ? 1 : 0);
}

}  // namespace detail
}  // namespace trefoil
