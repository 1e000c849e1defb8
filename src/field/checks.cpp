#include "field/checks.hpp"

#include "core/fail.hpp"

namespace trefoil::detail {
namespace {

void require_same_batch(std::string_view user, const Field& a, const Field& b) {
  if (a.data().format.item != b.data().format.item) return;
  if (flavours_of(a) != flavours_of(b)) fail("{}: one field is a doublet, and the other is not", user);
  if (batch_of(a) != batch_of(b)) fail("{}: the batches differ in size, {} and {}", user, batch_of(a), batch_of(b));
}

}  // namespace

const char* kind_name(Item item) {
  switch (item) {
    case Item::link18:
    case Item::link8:
    case Item::link12: return "gauge field";
    case Item::momentum: return "momentum field";
    case Item::spinor:
    case Item::half_spinor: return "spinor field";
    case Item::tensor: return "tensor field";
    case Item::clover:
    case Item::clover_rest: return "clover field";
    case Item::chiral_matrix: return "clover inverse";
    case Item::coarse_vector: return "coarse field";
    case Item::coarse_matrix: return "coarse operator";
    case Item::basis: return "null vectors";
  }
  return "field";
}

// By address, since two fields may lie over one View of the user's. Of a site-major field, the first site tells.
bool overlap(const Field& a, const Field& b) {
  const FieldData& f = a.data();
  const FieldData& g = b.data();
  const auto meet = [&](int parity) {
    if (!f.half[parity] || !g.half[parity]) return false;
    const std::byte* first = f.half[parity]->view->data + f.first_part * f.part_bytes();
    const std::byte* second = g.half[parity]->view->data + g.first_part * g.part_bytes();
    return first < second + g.parts * g.part_bytes() && second < first + f.parts * f.part_bytes();
  };
  return meet(0) || meet(1);
}

void require_same_lattice(std::string_view user, const Field& a, const Field& b) {
  if (a.lattice() == b.lattice()) return;
  fail("{}: the {} and the {} belong to different lattices, {} and {}", user, kind_name(a), kind_name(b),
       to_text(a.lattice().extents()), to_text(b.lattice().extents()));
}

void require_same_sites(std::string_view user, const Field& a, const Field& b) {
  require_same_lattice(user, a, b);
  if (a.data().grid && b.data().grid) require_on(user, a, *b.data().grid, b.data().matrix.colours);
  require_same_batch(user, a, b);
  if (a.parity() == b.parity()) return;
  fail("{}: the fields differ in parity: one is on {} sites, the other on {} sites", user, parity_name(a.parity()),
       parity_name(b.parity()));
}

void require_stencil_fields(std::string_view user, const Field& out, const Field& links, const Field& in) {
  require_same_lattice(user, links, out);
  require_same_lattice(user, links, in);
  require_same_batch(user, out, in);
  if (overlap(out, in)) fail("{}: the output shares storage with the input", user);
}

void require_parity(std::string_view user, std::string_view name, const Field& field, Parity parity) {
  if (field.parity() == parity) return;
  fail("{}: {} has the wrong parity: it is on {} sites and must be on {} sites", user, name,
       parity_name(field.parity()), parity_name(parity));
}

void require_all_sites(std::string_view user, const Field& field) {
  if (field.parity() != Parity::both) fail("{}: it needs a field on all sites, not on one parity", user);
}

void require_colours(int colours) {
  if (colours >= 1 && colours <= max_colours) return;
  fail("a coarse level takes 1 to {} vectors, or colours, not {}", max_colours, colours);
}

void require_on(std::string_view user, const Field& x, const Grid& grid, int colours) {
  const FieldData& f = x.data();
  if (f.lattice != grid.lattice) fail("{}: the arguments come from different lattices", user);
  if (f.grid->extents != grid.extents) {
    fail("{}: the extents {} and {} differ", user, to_text(f.grid->extents), to_text(grid.extents));
  }
  if (f.matrix.colours != colours) fail("{}: the numbers of colours {} and {} differ", user, f.matrix.colours, colours);
}

void require_compressible(Format format, double distance) {
  const double limit = su3_limit(format.precision);
  if (distance <= limit) return;
  fail(
      "links are off SU(3) by {:.1e}, more than the {:.0e} that storing {} reals allows: keep 18, or project_su3 first",
      distance, limit, stored_reals(format.item));
}

}  // namespace trefoil::detail
