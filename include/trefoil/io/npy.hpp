/// \file
/// NumPy's .npy files, of the shape [t, z, y, x, site_shape...] over the whole lattice.
#pragma once

#include <filesystem>

#include "trefoil/field/field.hpp"

namespace trefoil {

/// Sets a field, as `Field::upload` does. The array may be complex or real, in single or double precision, in either
/// byte order, and in C or Fortran order.
void read_npy(Field& field, const std::filesystem::path& path);

/// Writes complex128 in C order. The file appears under its name only when it is whole, so a failure leaves an
/// earlier one as it was.
void write_npy(const std::filesystem::path& path, const Field& field);

}  // namespace trefoil
