#pragma once

#include "trefoil/coarse/transfer.hpp"
#include "trefoil/dirac/clover_dirac.hpp"
#include "trefoil/solver/solve.hpp"

namespace trefoil {

namespace detail {
class CoarseDirac;
}

/// Site shapes are [2 N][2 N] for X and [link][2 N][2 N] for Y, with rows and columns [chirality][colour]. Links 0 to
/// 3 fetch from x + mu, and 4 to 7 from x - mu.
enum class CoarsePart { site_term, links, site_inverse, preconditioned_links };

/// What coarsening needs to know of an operator that is uploaded.
struct CoarseProperties {
  double kappa = 0.5;  ///< the unit of `CoarsenOptions::mass_shift`
  double mu = 0;       ///< what `CoarsenOptions::mu_factor` multiplies
  /// Only links 0 to 3 are given, and Y_{4 + mu}(x) = gamma_5 Y_mu(x - mu)^dagger gamma_5.
  bool gamma5_hermitian = false;
};

/// (M psi)(x) = X(x) psi(x) + sum_mu Y_mu(x) psi(x + mu) + Y_{4 + mu}(x) psi(x - mu). Starts as zero.
///
/// In 16 bits each link has a scale of its own, and X is kept in single. X^-1 with X^-1 Y, and the adjoint, are
/// computed and stored when first needed after a change. A singular X is then an error that names the site.
/// Input and output never share storage. Copies are the same operator.
template <FieldStorage Stored>
class CoarseOperator {
 public:
  using Real = typename Transfer<Stored>::Real;  ///< That of the arithmetic: float for 16 bits.
  using Vector = CoarseField<Real>;              ///< What it acts on, with `colours()` colours.

  /// `product` is used for batches and for X^-1 Y.
  CoarseOperator(const CoarseLattice& lattice, int colours, TileProduct product = TileProduct::automatic);
  ///@{
  /// Shares X and Y, so that a change to one operator changes both.
  CoarseOperator(const CoarseOperator&) = default;
  CoarseOperator& operator=(const CoarseOperator&) = default;
  ///@}
  ~CoarseOperator() = default;

  /// Sets X and Y from this rank's sites, as arrays [t][z][y][x][site shape...].
  void upload(std::span<const std::complex<double>> site_term, std::span<const std::complex<double>> links,
              const CoarseProperties& properties = {});
  /// X, Y, X^-1 or X^-1 Y on this rank's sites, in the order of `upload`, and always with all 8 links.
  [[nodiscard]] std::vector<std::complex<double>> download(CoarsePart part) const;

  /// N, of each chirality. Not collective, like the next.
  [[nodiscard]] int colours() const;
  /// As `upload` or `coarsen` last set them.
  [[nodiscard]] const CoarseProperties& properties() const;

  /// out = M in, on all sites.
  void apply(Vector& out, const Vector& in, Adjoint adjoint = Adjoint::no) const;
  /// out = X^-1 in, on any sites.
  void apply_site_inverse(Vector& out, const Vector& in, Adjoint adjoint = Adjoint::no) const;
  /// out = X^-1 M in, on all sites.
  void apply_preconditioned(Vector& out, const Vector& in, Adjoint adjoint = Adjoint::no) const;
  /// out = (1 - X^-1 Y X^-1 Y) in, the symmetric Schur form, on the one parity of the fields.
  void apply_schur(Vector& out, const Vector& in, Adjoint adjoint = Adjoint::no) const;

  /// \cond Internal
  [[nodiscard]] detail::CoarseDirac& state() const { return *state_; }
  [[nodiscard]] std::shared_ptr<detail::Operator> builtin() const;
  /// \endcond

 private:
  std::shared_ptr<detail::CoarseDirac> state_;
};

/// Solves M x = b on all coarse sites, by the method of the options, in the precision of x. The tolerance is that of
/// the whole lattice. It takes no multigrid and no preconditioner.
template <FieldStorage Stored>
SolverReport solve(typename CoarseOperator<Stored>::Vector& x, const CoarseOperator<Stored>& m,
                   const typename CoarseOperator<Stored>::Vector& b, const SolverOptions& options = {});

/// Variants of `coarsen`. The defaults give P^dagger M P.
struct CoarsenOptions {
  /// Coarsens T^-1 M, or X^-1 M, in place of M.
  bool preconditioned = false;
  /// Computes the backward links even where they follow from gamma_5-Hermiticity.
  bool both_directions = false;
  /// Adds 2 kappa mass_shift to the coarse X.
  double mass_shift = 0;
  /// Adds 2 i kappa mu (mu_factor - 1) gamma_5 to it. The result counts as having the twisted mass mu mu_factor.
  double mu_factor = 1;
  TileProduct product = TileProduct::automatic;  ///< For this call alone; the operator keeps its own.
};

/// coarse = P^dagger M P, with M the full operator, whichever Schur form `m` is.
template <FieldStorage Stored>
void coarsen(CoarseOperator<Stored>& coarse, const CloverDirac<typename Transfer<Stored>::Real>& m,
             const Transfer<Stored>& p, const CoarsenOptions& options = {});

/// coarse = P^dagger M P, one level further down.
template <FieldStorage Stored>
void coarsen(CoarseOperator<Stored>& coarse, const CoarseOperator<Stored>& m, const Transfer<Stored>& p,
             const CoarsenOptions& options = {});

}  // namespace trefoil
