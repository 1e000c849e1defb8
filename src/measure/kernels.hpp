// The kernels of measurements, on fields in double. They check nothing.
#pragma once

#include <complex>

#include "algebra/matrix.hpp"
#include "field/time_slices.hpp"
#include "trefoil/measure/mesons.hpp"

namespace trefoil::detail {

using SpinMatrix = Matrix<double, 4, 4>;

/// The sources of one colour. Member 4 f + s has the flavour f and the spin s. A stochastic source has all colours.
void fill_sources(Field& b, const MesonOptions& options, int colour);

/// sum_x sum_ij source(i, j) y_j^dagger sink x_i for each slice, with i and j the spins of such members. Each column of
/// `source` has one entry.
std::vector<std::complex<double>> contract(const Field& y, const SpinMatrix& sink, const Field& x,
                                           const SpinMatrix& source);

/// out = gamma_5 in, and times tau_1 for a doublet. That makes M Hermitian. `out` is not `in`.
void apply_gamma5_tau1(Field& out, const Field& in);

}  // namespace trefoil::detail
