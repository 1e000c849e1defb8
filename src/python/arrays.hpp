// Fields from and to the arrays of NumPy, CuPy and PyTorch. All ranks agree on whether an array is refused.
#pragma once

#include "binding.hpp"

namespace trefoil::python {

void upload(Field& field, nb::handle values);
Array<std::complex<double>> download(const Field& field);

/// Without a copy on the host.
void import_from(Field& field, nb::handle array);
void export_to(nb::handle array, const Field& field);

}  // namespace trefoil::python
