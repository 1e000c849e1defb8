/// \file
/// The lowest eigenvalues of M^dagger M, and their vectors.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "trefoil/solver/linear_operator.hpp"

namespace trefoil {

/// What `lowest_eigenpairs` is to find.
struct EigenOptions {
  int count = 1;  ///< at most 256, and at most a quarter of the dimension
  /// Of a residual, over its eigenvalue. No less is asked than 1e-12 times the largest eigenvalue.
  double tolerance = 1e-8;
  int max_applications = 1000000;  ///< of M^dagger M; more are an error
  std::uint64_t seed = 1;          ///< of the vectors that it starts from
  /// Called on all ranks after each restart, with the applications so far and the number of pairs that have converged.
  std::function<void(int applications, int converged)> progress{};
};

/// The result of `lowest_eigenpairs`.
struct Eigenpairs {
  std::vector<double> values;     ///< rising, and each as often as it occurs
  std::vector<double> residuals;  ///< the true norms of M^dagger M v - value v
  SpinorField<double> vectors;    ///< an orthonormal batch
  double upper_bound;             ///< about a tenth above the largest eigenvalue
  int applications;               ///< of M^dagger M
};

/// By Lanczos with thick restarts, on a Chebyshev polynomial of M^dagger M. `like` is a field that `m` acts on, and is
/// only looked at. It holds up to 5 `count` + 36 such fields.
Eigenpairs lowest_eigenpairs(const LinearOperator<double>& m, const SpinorField<double>& like,
                             const EigenOptions& options = {});

}  // namespace trefoil
