#pragma once

#include "solver/operator.hpp"
#include "trefoil/solver/eigenpairs.hpp"
#include "trefoil/solver/solve.hpp"

namespace trefoil::detail {

void check_eigen_options(const Field& like, const EigenOptions& options);

/// `lowest_eigenpairs`. With a multigrid that serves `m`, it takes Davidson's method in place of Lanczos.
Eigenpairs eigenpairs_of(const OperatorPtr& m, const Field& like, const EigenOptions& options,
                         Multigrid* multigrid = nullptr);

}  // namespace trefoil::detail
