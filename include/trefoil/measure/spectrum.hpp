/// \file
/// The lowest eigenvalues of a Dirac operator, by the method that suits its mass.
#pragma once

#include "trefoil/dirac/clover_dirac.hpp"
#include "trefoil/solver/eigenpairs.hpp"

namespace trefoil {

/// What `lowest_eigenpairs` gives. For up to four pairs of light quarks, it makes a multigrid for the call, and takes
/// Davidson's method with that. `applications` then leaves out the work of the multigrid.
Eigenpairs measure_spectrum(const CloverDirac<double>& m, const EigenOptions& options = {});

}  // namespace trefoil
