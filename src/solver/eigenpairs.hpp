#pragma once

#include "solver/operator.hpp"
#include "trefoil/solver/eigenpairs.hpp"
#include "trefoil/solver/solve.hpp"

namespace trefoil::detail {

/// `lowest_eigenpairs`. With a multigrid that serves `m`, it takes Davidson's method in place of Lanczos.
Eigenpairs eigenpairs_of(const OperatorPtr& m, const Field& like, const EigenOptions& options,
                         Multigrid* multigrid = nullptr);

}  // namespace trefoil::detail
