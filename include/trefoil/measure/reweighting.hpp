/// \file
/// What turns the weight that a chain samples into the determinant: stochastic factors W, and the sign of det M.
#pragma once

#include <cstdint>

#include "trefoil/hmc/terms.hpp"

namespace trefoil {

/// How a reweighting factor is estimated.
struct ReweightingOptions {
  int sources = 4;  ///< Gaussian ones, for each factor; from 1 to 10000
  /// The W of a regularisation is a product of so many, from 1 to 16, whose shifts lie a factor of 4 apart.
  int factors = 4;
  std::uint64_t seed = 1;           ///< of the sources
  SolverOptions solver{};           ///< A rational function takes only its tolerance and its limit.
  bool multigrid_if_faster = true;  ///< as for mesons
};

/// The logarithm of an unbiased estimate of W = det X / det(weight), where X is M^dagger M.
double log_reweighting_factor(const CloverDirac<double>& m, const Regularisation& regularisation,
                              const ReweightingOptions& options = {});

/// The same for W = det[X^(1/2) R(X)], where R is Zolotarev's approximation with that degree and range.
double log_reweighting_factor(const CloverDirac<double>& m, int degree, const SpectralRange& range,
                              const ReweightingOptions& options = {});

/// The sign of the determinant of the full operator, whatever the form of `m`. It is real without a twist, and for a
/// doublet. It is an error if M is singular to working precision.
int determinant_sign(const CloverDirac<double>& m);

}  // namespace trefoil
