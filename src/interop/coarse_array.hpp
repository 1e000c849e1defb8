// Site-major fields from and to the host.
#pragma once

#include "trefoil/field/field.hpp"

namespace trefoil::detail {

///@{
/// The bytes as they are stored, of a whole field. Both wait for the copy.
void get_bytes(std::span<std::byte> host, const Field& m);
void set_bytes(Field& m, std::span<const std::byte> host);
///@}

///@{
/// Field::upload and Field::download for coarse vectors and operators: [site][part][row][column], without the padding.
void upload_matrices(Field& m, std::span<const std::complex<double>> values);
std::vector<std::complex<double>> download_matrices(const Field& m);
///@}

}  // namespace trefoil::detail
