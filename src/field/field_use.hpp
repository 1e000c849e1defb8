#pragma once

#include <initializer_list>

#include "field/storage.hpp"

namespace trefoil::detail {

/// What a user's kernel declares that it does with a field.
struct FieldUse {
  const Field& field;
  int reach;
  bool written;

  /// Refreshes the halo, or marks the field as changed.
  [[nodiscard]] Location locate(const char* label) const;
};

/// Refuses uses that would race, read what is not there, or lose what is written.
void check_uses(const char* label, const Lattice& lattice, Parity parity, std::initializer_list<FieldUse> uses);

}  // namespace trefoil::detail
