// What trefoil/views.hpp needs of the inside of a field.
#pragma once

#include "field/storage.hpp"

namespace trefoil::detail {

/// `described` over the user's Views, by parity. Refuses Views that do not fit it. Collective.
FieldData over_views(FieldData described, const std::array<ViewPtr, 2>& views, bool silent);

/// The View that holds a parity of the field, brought up to date, or null.
const AnyView* view_holding(const Field& field, int parity);

/// Adds `change` to the count of those who may write the field without notice, and renews its version.
void count_silent_writers(const FieldData& field, int change);

/// Refuses a View for import or export whose first indices cannot be those of the sites. Collective.
void require_sites_first(const Lattice& lattice, std::span<const std::size_t> extents);

}  // namespace trefoil::detail
