#include "multigrid/checks.hpp"

#include "core/fail.hpp"

namespace trefoil::detail {

void require_colours(int colours) {
  if (colours >= 1 && colours <= max_colours) return;
  fail("a coarse level takes 1 to {} vectors, or colours, not {}", max_colours, colours);
}

void require_vectors(int vectors, int entries, const Coordinates& block) {
  require_colours(vectors);
  if (vectors <= entries * product(block)) return;
  fail("{} vectors are too many: the block {} has room for {}", vectors, to_text(block), entries * product(block));
}

void require_on(std::string_view user, const Matrices& x, const Grid& grid, int colours) {
  if (x.grid->lattice != grid.lattice) fail("{}: the arguments come from different lattices", user);
  if (x.grid->extents != grid.extents) {
    fail("{}: the extents {} and {} differ", user, to_text(x.grid->extents), to_text(grid.extents));
  }
  if (x.colours != colours) fail("{}: the numbers of colours {} and {} differ", user, x.colours, colours);
}

void require_alike(std::string_view user, const Matrices& a, const Matrices& b) {
  require_on(user, a, *b.grid, b.colours);
  if (a.parity != b.parity) fail("{}: the fields differ in parity", user);
  if (a.parts != b.parts) fail("{}: the batch sizes {} and {} differ", user, a.parts, b.parts);
}

void require_all_sites(std::string_view user, Parity parity) {
  if (parity != Parity::both) fail("{}: it needs a field on all sites, not on one parity", user);
}

bool overlap(const Matrices& a, const Matrices& b) {
  if (a.buffer.owner_before(b.buffer) || b.buffer.owner_before(a.buffer)) return false;
  return a.buffer.get() < b.buffer.get() + b.bytes(1) && b.buffer.get() < a.buffer.get() + a.bytes(1);
}

}  // namespace trefoil::detail
