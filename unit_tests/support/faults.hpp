#pragma once

#include "field/storage.hpp"
#include "support/support.hpp"

namespace trefoil::test {

/// Overwrites the first real of a field in double on the last rank, past the checks of `Field::upload`.
inline void spoil_on_last_rank(Field& field, double value) {
  std::byte* first = detail::writing(field).begin(field.parity() == Parity::odd ? 1 : 0, 0);
  if (world().rank() != world().size() - 1) return;
  field.lattice().state().device.copy(first, &value, sizeof(value), detail::Route::to_device);
  field.lattice().fence();
}

}  // namespace trefoil::test
