// Kernels between fields and a caller's arrays in device memory.
#pragma once

#include "field/storage.hpp"

namespace trefoil::detail {

/// A sparse linear map between the reals of two items, which have at most 24.
struct SparseMap {
  Array<int, 25> first;  ///< the terms of output i are those from first[i] to first[i + 1]
  Array<int, 24 * 18> input;
  Array<double, 24 * 18> weight;
};

/// A caller's items: one for each site and part.
struct ArrayItems {
  Array<std::byte*, 4> begin;  ///< by part
  const int* position;         ///< by site
  int site_reals;              ///< from one site's item to the next
  int item_reals;
  bool single;
  Parity sites;            ///< that have items
  const SparseMap* map;    ///< towards the field or from it, as the kernel goes
  Array<double, 4> angle;  ///< of a spinor's phase, for each step in a direction
};

/// What is wrong with an array. Sites are global numbers, or -1.
struct ArrayFaults {
  std::int64_t not_finite;
  std::int64_t not_in_algebra;
  double distance_from_su3;
};

/// Looks at the items that `field` would take.
ArrayFaults find_faults(const ArrayItems& items, const Field& field);

/// Writes the sites that have items.
void import_items(Field& field, const ArrayItems& items);

/// Each item is the field's at x + by mu, where mu is the part and `by` is 0 or -1.
void export_items(const ArrayItems& items, const Field& field, int by);

/// On even sites, field_mu(x) = odd_mu(x + mu).
void pull_from_odd_sites(Field& field, const Field& odd);

}  // namespace trefoil::detail
