/// \file
/// The library's own action terms. Fermions take any even-odd form, whose log-determinant they include.
#pragma once

#include <optional>
#include <vector>

#include "trefoil/hmc/action_term.hpp"
#include "trefoil/solver/solve.hpp"

namespace trefoil {

inline constexpr double symanzik_c1 = -1.0 / 12;  ///< The c1 of the tree-level Symanzik action.
inline constexpr double iwasaki_c1 = -0.331;      ///< The c1 of Iwasaki's action.

/// beta sum c (1 - Re tr loop / 3), with c = 1 - 8 c1 for plaquettes and c1 for 2x1 rectangles. It needs a halo radius
/// of 1, or of 2 with rectangles.
TermPtr gauge_term(const GaugeField<double>& u, double beta, double c1 = 0);

/// How a fermion term solves. The tolerances are of the relative residual, and lie between 0 and 1.
struct FermionOptions {
  double force_tolerance = 1e-9;    ///< of the solves in molecular dynamics
  double action_tolerance = 1e-11;  ///< also for drawing the pseudofermion
  /// Its tolerance and start are not used. The term shares any multigrid, and sets it up anew for each trajectory.
  SolverOptions solver{};
  /// Earlier solutions that a force's solve starts from. It makes a trajectory reversible only to the tolerance.
  int history = 0;
};

/// det M^dagger M
TermPtr two_flavour_term(const SmearedLinks& links, const DiracParameters& quarks, const FermionOptions& options = {});

/// det M^dagger M / det W^dagger W of the two Schur forms, without a log-determinant. They share theta and their sites.
TermPtr ratio_term(const SmearedLinks& links, const DiracParameters& light, const DiracParameters& heavy,
                   const FermionOptions& options = {});

/// The same weight as `two_flavour_term`, split at heavier operators. It gives a ratio for each, the lightest first,
/// and then the pseudofermion of the heaviest together with the log-determinant of `quarks`.
std::vector<TermPtr> split_two_flavour_terms(const SmearedLinks& links, const DiracParameters& quarks,
                                             const std::vector<DiracParameters>& heavier,
                                             const FermionOptions& options = {});

/// The least and the largest eigenvalue of M^dagger M, or bounds on them.
struct SpectralRange {
  double least = 0;    ///< above 0
  double largest = 0;  ///< at most 1e12 times as much

  /// In both numbers.
  bool operator==(const SpectralRange&) const = default;
};

/// By Lanczos, to a few per cent from inside. It costs about one solve by CG in double.
SpectralRange estimate_spectrum(const CloverDirac<double>& m, int max_iterations = 10000);

/// sqrt(det M^dagger M), by Zolotarev's approximation to 1e-10 and multi-shift CG. Without a `range`, each trajectory
/// takes one around the spectrum at its start. It is an error if the spectrum at either end lies outside.
TermPtr one_flavour_term(const SmearedLinks& links, const DiracParameters& quarks, const FermionOptions& options = {},
                         const std::optional<SpectralRange>& range = {});

}  // namespace trefoil
