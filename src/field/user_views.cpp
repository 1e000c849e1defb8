#include "field/user_views.hpp"

#include <fmt/ranges.h>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "field/checks.hpp"

namespace trefoil::detail {
namespace {

void check_view(const FieldData& field, const AnyView& view, int parity) {
  const char* name = parity_name(static_cast<Parity>(parity));
  if (view.shape != field.view_shape()) {
    fail("field_over: the View of the {} sites has the extents {}, but this {} needs {}", name, view.shape.extents,
         kind_name(field.format.item), field.view_shape().extents);
  }
  if (view.data == nullptr || reinterpret_cast<std::uintptr_t>(view.data) % 16 != 0) {
    fail("field_over: the View of the {} sites does not begin at a multiple of 16 bytes", name);
  }
}

}  // namespace

FieldData over_views(FieldData described, const std::array<ViewPtr, 2>& views, bool silent) {
  agree(described.lattice.communicator(), [&] {
    for (int parity = 0; parity < 2; ++parity) {
      if (holds(described.parity, parity)) check_view(described, *views[parity], parity);
    }
    const std::byte* even = views[0]->data;
    const std::byte* odd = views[1]->data;
    const std::size_t bytes = described.view_shape().bytes();
    if (described.grid && even != odd) fail("field_over: a coarse field has one View, which stands for both parities");
    if (!described.grid && described.parity == Parity::both && even < odd + bytes && odd < even + bytes) {
      fail("field_over: the Views of the even and the odd sites share memory");
    }
  });
  for (int parity = 0; parity < 2; ++parity) {
    if (!holds(described.parity, parity)) continue;
    const bool shared = described.grid && parity == 1;
    described.half[parity] = shared ? described.half[0] : std::make_shared<Storage>(Storage{views[parity]});
  }
  if (silent) count_silent_writers(described, 1);
  return described;
}

const AnyView* view_holding(const Field& field, int parity) {
  const FieldData& f = field.data();
  if (f.grid && f.parts != f.stored_parts) fail("a member of a coarse batch has no View of its own: take the batch's");
  reading(field);
  return f.half[parity] ? f.half[parity]->view.get() : nullptr;
}

void count_silent_writers(const FieldData& field, int change) {
  for (const auto& half : field.half) {
    if (!half) continue;
    half->silent_writers += change;
    ++half->version;
  }
}

void require_sites_first(const Lattice& lattice, std::span<const std::size_t> extents) {
  agree(lattice.communicator(), [&] {
    std::int64_t leading = 1;
    for (const std::size_t extent : extents) {
      leading *= static_cast<std::int64_t>(extent);
      if (extents.size() == 1 || leading == lattice.local_volume() || 2 * leading == lattice.local_volume()) return;
    }
    fail("the View has the extents {}, but its first indices must run over the sites of the block {}", extents,
         to_text(lattice.local_extents()));
  });
}

}  // namespace trefoil::detail
