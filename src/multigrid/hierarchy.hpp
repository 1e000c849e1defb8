// The coarse levels of the solver, and the stages that they make for any mass.
//
// P^dagger P = 1, so up to a factor another kappa or mu only shifts each X. The levels are coarsened once for each set
// of links; a mass then costs X^-1 and X^-1 Y. A batch with several masses has those of its lightest, and adds the rest
// of each shift to its vectors.
#pragma once

#include <deque>

#include "coarse/coarse_dirac.hpp"
#include "coarse/coarsen.hpp"
#include "dirac/dirac_family.hpp"
#include "multigrid/cycle.hpp"
#include "multigrid/replica.hpp"
#include "trefoil/multigrid/multigrid.hpp"

namespace trefoil::detail {

/// How the vectors of the first level, and the links that the cycles read, are stored.
inline Precision cycle_precision() { return Device::is_host() ? Precision::f32 : Precision::fixed16; }

class Hierarchy {
 public:
  /// Uninitialised. Operators are in single precision.
  Hierarchy(std::shared_ptr<Dirac> m, const MultigridPlan& plan, const MultigridOptions& options);

  [[nodiscard]] int depth() const { return static_cast<int>(levels_.size()); }
  /// The prolongator from coarse level l to the one above.
  [[nodiscard]] Basis& basis(int l) { return levels_[l].p; }
  /// Uninitialised vectors on coarse level l.
  [[nodiscard]] Field coarse_vectors(int l, int batch, Lifetime lifetime = Lifetime::scratch) const;

  /// Computes level l from the one above and `basis(l)`.
  void coarsen(int l);
  /// Whether the links have changed since the first level was coarsened.
  [[nodiscard]] bool is_stale() const { return version_ != reference->source.data().version(); }
  /// Lets the levels serve the present links, which are close to theirs.
  void keep() { version_ = reference->source.data().version(); }

  /// The operators that the cycles apply in the place of `m`. They take spinors in their precision.
  static std::shared_ptr<DiracFamily> in_cycle_precision(const DiracFamily& m);
  /// `narrow` is the reference at any masses, in that precision.
  Stage fine_stage(DiracFamily& narrow, Adjoint adjoint, double over_correction = 1);
  /// At the mass of the reference.
  Stage coarse_stage(int l) { return coarse_stage(l, {{reference->parameters.kappa, reference->parameters.mu}}); }

  /// out = narrow^-1 in, or its adjoint, roughly.
  void precondition(Field& out, const Field& in, DiracFamily& narrow, Adjoint adjoint, Smoother& smoother);

  /// The operator that is coarsened.
  std::shared_ptr<Dirac> reference;

 private:
  struct Mass {
    double kappa;
    double mu;
  };
  /// One for each member of a batch, or one for all.
  using Masses = std::vector<Mass>;

  struct CoarseLevel {
    Basis p;
    Stencil m;
    double mu_factor;
    CoarseDirac shifted;                          ///< at the mass that was last used. It shares the links of m.
    std::optional<std::complex<double>> shift{};  ///< of that
  };

  /// The coarsest level at that mass, if each rank has all of it.
  struct Replicated {
    Replica replica;
    CoarseDirac shifted;
  };

  Stage coarse_stage(int l, const Masses& masses);
  void solve_coarsest(Field& x, const Field& b, const Stage& stage) const;
  void correct(int l, Field& x, const Field& b, const Masses& masses, const Chiral& chiral);

  std::deque<CoarseLevel> levels_;
  std::optional<Replicated> replicated_;
  TileProduct product_;
  int smoothing_steps_;
  std::uint64_t version_ = 0;
};

}  // namespace trefoil::detail
