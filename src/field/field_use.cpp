#include "field/field_use.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "field/checks.hpp"

namespace trefoil::detail {

Location FieldUse::locate(const char* label) const {
  if (!written) return reach == 0 ? reading(field) : reading(field, reach, label);
  Field target = share(field);
  return writing(target);
}

void check_uses(const char* label, const Lattice& lattice, Parity parity, std::initializer_list<FieldUse> uses) {
  const int furthest = std::min(max_radius, std::ranges::min(lattice.local_extents()));
  for (const FieldUse& use : uses) {
    const Field& field = use.field;
    if (field.lattice() != lattice) fail("{}: the {} belongs to another lattice", label, kind_name(field));
    if (use.reach < 0 || use.reach > furthest)
      fail("{}: the reach {} is not between 0 and {}", label, use.reach, furthest);
    if (use.reach == 0 && field.parity() != Parity::both) require_parity(label, kind_name(field), field, parity);
    if (!use.written) continue;
    if (field.data().format.is_compressed_link()) fail("{}: a kernel can write links of 18 reals only", label);
    for (const FieldUse& other : uses) {
      if (other.reach == 0 || !overlap(field, other.field)) continue;
      fail("{}: the {} is written, and read at other sites", label, kind_name(field));
    }
  }
}

}  // namespace trefoil::detail
