/// \file
/// The library's own action terms. Fermions take any even-odd form, whose log-determinant they include.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "trefoil/gauge/action.hpp"
#include "trefoil/hmc/action_term.hpp"
#include "trefoil/solver/solve.hpp"

namespace trefoil {

inline constexpr double symanzik_c1 = -1.0 / 12;  ///< The c1 of the tree-level Symanzik action.
inline constexpr double iwasaki_c1 = -0.331;      ///< The c1 of Iwasaki's action.

/// beta sum c (1 - Re tr loop / 3), with c = 1 - 8 c1 for plaquettes and c1 for 2x1 rectangles. It needs a halo radius
/// of 1, or of 2 with rectangles.
TermPtr gauge_term(const GaugeField<double>& u, double beta, double c1 = 0);
/// The same, with the coefficients of a boundary.
TermPtr gauge_term(const GaugeField<double>& u, const GaugeCouplings& couplings);
/// The same, with other weights in time than in space.
TermPtr anisotropic_gauge_term(const GaugeField<double>& u, const LoopWeights& weights);

/// How a fermion term solves. The tolerances are of the relative residual, and lie between 0 and 1.
struct FermionOptions {
  double force_tolerance = 1e-9;  ///< of the solves in molecular dynamics
  /// Of the solves that draw the pseudofermion. Those for the action stop earlier, once the action itself is that
  /// accurate, since its error is of the second order in their residual.
  double action_tolerance = 1e-11;
  /// Its tolerance and start are not used. The term shares any multigrid, and sets it up anew for each trajectory.
  SolverOptions solver{};
  /// Earlier solutions that a force's solve starts from. It makes a trajectory reversible only to the tolerance.
  int history = 0;
  /// Lets the term choose its solver. At the start of each trajectory it finds out whether multigrid would be faster
  /// than the method of `solver`, and only then calls this for one. It goes on without if it gets null, or if that
  /// multigrid converges badly. What it gets must outlive the term. The choice depends on no clock.
  std::function<Multigrid*()> multigrid_on_demand{};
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

/// Lüscher and Palombi's twisted-mass regularisation of det X, where X is M^dagger M in the asymmetric form at mu = 0.
/// With s = (2 kappa mu)^2, a chain samples the weight of its kind, and averages must be reweighted to det X.
struct Regularisation {
  /// Of the weight.
  enum class Kind {
    first,   ///< det(X + s)
    second,  ///< det[(X + s)^2 / (X + 2 s)]
  };
  Kind kind = Kind::second;  ///< The second has the reweighting factor that fluctuates less.
  double mu = 0;             ///< above 0
};

/// The same, with options for each piece. Operators that differ only in `schur_mu` share their inverse clover term. If
/// their mu is 0, the ratio also takes one solution and one pair of vectors less.
///
/// With a regularisation, det(X + s) is split. The second kind has one more piece before the others, its "regulator".
std::vector<TermPtr> two_flavour_pieces(const SmearedLinks& links, const DiracParameters& quarks,
                                        const std::vector<DiracParameters>& heavier,
                                        const std::vector<FermionOptions>& options,
                                        const std::optional<Regularisation>& regularisation = {});

/// The least and the largest eigenvalue of M^dagger M, or bounds on them.
struct SpectralRange {
  double least = 0;    ///< above 0
  double largest = 0;  ///< at most 1e12 times as much

  /// In both numbers.
  bool operator==(const SpectralRange&) const = default;
};

/// By Lanczos, to a few per cent from inside. It costs about one solve by CG.
SpectralRange estimate_spectrum(const CloverDirac<double>& m, int max_iterations = 10000);

/// sqrt(det M^dagger M), by Zolotarev's approximation to 1e-10. Without a `range` for the force, each trajectory takes
/// one around the spectrum at its start. It is an error if the spectrum at either end lies outside. For the parameters
/// of a doublet, this is the determinant of that doublet.
///
/// Its solver is multi-shift CG. With a multigrid, which needs the asymmetric form and mu = 0, the smallest shifts go
/// to that. The tolerances are those of the pole that matters most; the others get looser ones, for the same error.
TermPtr one_flavour_term(const SmearedLinks& links, const DiracParameters& quarks, const FermionOptions& options = {},
                         const std::optional<SpectralRange>& range = {});

/// One factor of the determinant of one flavour.
struct RationalPiece {
  FermionOptions options{};  ///< without a history
  /// The relative error of the approximation in its force, from 1e-10 to 0.1, as a root mean square over the modes. A
  /// larger one has fewer poles and lowers the acceptance. It leaves the distribution exact, and needs a fixed range.
  double force_accuracy = 1e-10;
  int pseudofermions = 1;  ///< from 1 to 8; each takes that root of the factor, and together they have a smaller force
};

/// With X = M^dagger M and s_i = (2 kappa schur_mu[i])^2, the root of det X is the product of the roots of
///
///     det X / (X + s_1),   det (X + s_1) / (X + s_2),   ...,   det (X + s_n).
///
/// The poles of a factor lie between its two shifts, so only the first needs the low end of the spectrum.
struct RationalSplit {
  std::vector<double> schur_mu{};        ///< positive and rising; in any even-odd form
  std::vector<RationalPiece> pieces{};   ///< one more than that, or none for the defaults
  std::optional<SpectralRange> range{};  ///< of X, as for `one_flavour_term`
  /// That of the approximations in the forces; by default, `range`. It is no error if the spectrum leaves it.
  std::optional<SpectralRange> force_range{};
  /// From 1 to 64, with a `range`. The weight is then 1 / det R(X), where R is Zolotarev's approximation of X^(-1/2)
  /// with so many poles, and averages must be reweighted to the root. The spectrum may leave the range. A piece takes
  /// the poles between its two shifts, and has one pseudofermion and the exact force.
  std::optional<int> degree{};
};

/// The same weight as `one_flavour_term`, as a term for each factor, the lightest first. The last has the
/// log-determinant.
std::vector<TermPtr> one_flavour_pieces(const SmearedLinks& links, const DiracParameters& quarks,
                                        const RationalSplit& split);

}  // namespace trefoil
