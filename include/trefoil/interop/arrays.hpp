/// \file
/// Links, momenta and spinors from and to the arrays of other codes. They are reordered on the device.
///
/// `reals` is the length of the array, or of each of four, without any halo. Links and momenta come as one array with
/// the direction inside the site, or as one for each direction. A spinor field of one parity takes an array of that
/// parity or of all sites; `export_array` then writes zeros to the others. A batch or a doublet is one
/// array. All ranks give the same type, length and residence.
#pragma once

#include "trefoil/field/fields.hpp"
#include "trefoil/interop/array_layout.hpp"

namespace trefoil {

/// Where an array is.
enum class Residence {
  host,    ///< it passes through a device buffer of its size, which stays in the lattice's pool
  device,  ///< finish your writes first, unless they are on the lattice's execution space
};

namespace detail {

struct ForeignArrays {
  std::vector<void*> begin;
  std::size_t reals;
  std::size_t real_bytes;
  Residence residence;
};

template <class Real>
ForeignArrays foreign(const Real* const* arrays, int count, std::size_t reals, Residence residence) {
  ForeignArrays all{{}, reals, sizeof(Real), residence};
  for (int k = 0; k < count; ++k) all.begin.push_back(const_cast<Real*>(arrays[k]));
  return all;
}

void import_arrays(Field& field, const ForeignArrays& arrays, const ArrayLayout& layout);
void export_arrays(const ForeignArrays& arrays, const Field& field, const ArrayLayout& layout);

}  // namespace detail

///@{
/// Sets the field. Values that are not finite, or that the field cannot hold, are refused.
template <FieldReal Real>
void import_array(Field& field, const Real* array, std::size_t reals, const ArrayLayout& layout,
                  Residence residence = Residence::host) {
  detail::import_arrays(field, detail::foreign<Real>(&array, 1, reals, residence), layout);
}
template <FieldReal Real>
void import_array(Field& field, const Real* const (&arrays)[4], std::size_t reals, const ArrayLayout& layout,
                  Residence residence = Residence::host) {
  detail::import_arrays(field, detail::foreign<Real>(arrays, 4, reals, residence), layout);
}
///@}

///@{
/// Fills the array, and returns when it is complete.
template <FieldReal Real>
void export_array(Real* array, std::size_t reals, const Field& field, const ArrayLayout& layout,
                  Residence residence = Residence::host) {
  detail::export_arrays(detail::foreign<Real>(&array, 1, reals, residence), field, layout);
}
template <FieldReal Real>
void export_array(Real* const (&arrays)[4], std::size_t reals, const Field& field, const ArrayLayout& layout,
                  Residence residence = Residence::host) {
  detail::export_arrays(detail::foreign<Real>(arrays, 4, reals, residence), field, layout);
}
///@}

}  // namespace trefoil
