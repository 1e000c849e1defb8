// Kernels that move fields between formats, and to and from plain arrays.
#pragma once

#include "field/storage.hpp"

namespace trefoil::detail {

/// to = from, for tiled fields of one kind on the same sites.
void convert(Field& to, const Field& from);
/// The same for site-major ones on all sites, of which one is single and the other 16-bit.
void convert_matrices(Field& to, const Field& from);

void set_unit_links(Field& links);

/// `sites` consecutive sites of a block in the order of Field::upload, in device memory. Both counts are even.
struct PlainArray {
  Complex<double>* values;
  int first_site;
  int sites;
};

void import_sites(const Location& to, const FieldData& field, const PlainArray& from);
void export_sites(const PlainArray& to, const Field& field);

}  // namespace trefoil::detail
