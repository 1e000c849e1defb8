// Field::upload and Field::download, one time slice of the block at a time. All of it is collective.
#pragma once

#include "algebra/su3.hpp"
#include "trefoil/field/field.hpp"

namespace trefoil::detail {

using HostValues = std::vector<std::complex<double>>;

/// Of the first 9 values. Not collective.
inline ColourMatrix<double> colour_matrix(std::span<const std::complex<double>> values) {
  return tabulate<double, 3, 3>([&](int i, int j) {
    return Complex<double>{values[3 * i + j].real(), values[3 * i + j].imag()};
  });
}

/// Zeros, as many as `slices` time slices of the field have values.
HostValues room_for_slices(const Field& field, int slices = 1);

void upload_slice(Field& field, int t, std::span<const std::complex<double>> values);
/// From slice t on, as many as there is room for.
void download_slice(std::span<std::complex<double>> values, const Field& field, int t);

}  // namespace trefoil::detail
