// Field::upload and Field::download, one time slice of the block at a time. All of it is collective.
#pragma once

#include "trefoil/field/field.hpp"

namespace trefoil::detail {

using HostValues = std::vector<std::complex<double>>;

/// Zeros, as many as `slices` time slices of the field have values.
HostValues room_for_slices(const Field& field, int slices = 1);

void upload_slice(Field& field, int t, std::span<const std::complex<double>> values);
/// From slice t on, as many as there is room for.
void download_slice(std::span<std::complex<double>> values, const Field& field, int t);

}  // namespace trefoil::detail
