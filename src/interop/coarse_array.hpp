// Site-major fields from and to the host.
#pragma once

#include "trefoil/field/field.hpp"

namespace trefoil::detail {

///@{
/// Field::upload and Field::download for coarse vectors and operators: [site][part][row][column], without the padding.
void upload_matrices(Field& m, std::span<const std::complex<double>> values);
std::vector<std::complex<double>> download_matrices(const Field& m);
///@}

}  // namespace trefoil::detail
