// The coarse levels of the solver, and the stages that they make for any mass.
//
// P^dagger P = 1, so up to a factor another kappa or mu only shifts each X. The levels are coarsened once for each set
// of links; a mass then costs X^-1 and X^-1 Y.
#pragma once

#include "multigrid/coarsen.hpp"
#include "multigrid/cycle.hpp"
#include "multigrid/replica.hpp"
#include "trefoil/multigrid/multigrid.hpp"

namespace trefoil::detail {

/// How the vectors of the first level, and the links that the cycles read, are stored.
inline Precision cycle_precision() { return Device::is_host() ? Precision::f32 : Precision::fixed16; }

class Hierarchy {
 public:
  /// Uninitialised.
  Hierarchy(const CloverDirac<float>& m, const MultigridPlan& plan, const MultigridOptions& options);

  [[nodiscard]] int depth() const { return static_cast<int>(levels_.size()); }
  /// The prolongator from coarse level l to the one above.
  [[nodiscard]] const Basis& basis(int l) const { return levels_[l].p; }
  /// Uninitialised vectors on coarse level l.
  [[nodiscard]] Matrices coarse_vectors(int l, int batch, Lifetime lifetime = Lifetime::scratch) const;

  /// Computes level l from the one above and `basis(l)`.
  void coarsen(int l);
  /// Whether the links have changed since the first level was coarsened.
  [[nodiscard]] bool is_stale() const { return version_ != reference.state().source.data().version(); }

  /// `m` has the links, csw and theta of the reference. The stage takes spinors in `spinor_precision(m)`.
  Stage<Field> fine_stage(const CloverDirac<float>& m, Adjoint adjoint);
  static Precision spinor_precision(const CloverDirac<float>& m);
  /// At the mass of the reference.
  Stage<Matrices> coarse_stage(int l) { return coarse_stage(l, reference.parameters()); }

  /// out = m^-1 in, or its adjoint, roughly.
  void precondition(Field& out, const Field& in, const CloverDirac<float>& m, Adjoint adjoint);

  /// The operator that is coarsened.
  CloverDirac<float> reference;

 private:
  struct CoarseLevel {
    Basis p;
    Stencil m;
    double mu_factor;
    Matrices shifted;               ///< X at the mass that was last used
    Stencil inverted;               ///< its X^-1 and X^-1 Y
    std::optional<Scalar> shift{};  ///< of those two
  };

  /// The coarsest level, if each rank has all of it.
  struct Replicated {
    Replica replica;
    Stencil inverted;
  };

  Stage<Matrices> coarse_stage(int l, const DiracParameters& mass);
  void solve_coarsest(Matrices& x, const Matrices& b, const Stage<Matrices>& stage) const;
  template <class Vector>
  void correct(int l, Vector& x, const Vector& b, const DiracParameters& mass, const Chiral& before,
               const Chiral& after);

  std::vector<CoarseLevel> levels_;
  std::optional<Replicated> replicated_;
  TileProduct product_;
  int smoothing_steps_;
  std::uint64_t version_ = 0;
};

}  // namespace trefoil::detail
