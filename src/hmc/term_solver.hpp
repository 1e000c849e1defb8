#pragma once

#include <map>
#include <span>

#include "dirac/dirac.hpp"
#include "solver/multi_shift.hpp"
#include "trefoil/hmc/terms.hpp"
#include "trefoil/multigrid/multigrid.hpp"

namespace trefoil::detail {

/// The solves of one fermion term. It chooses between multigrid and the term's Krylov method, and counts their cost.
///
/// A multigrid on demand is chosen in an operator's first solve after `refresh`. That is on the first links of a
/// trajectory, where multigrid is set up anew, so a restarted chain makes the same choices with the same vectors.
class TermSolver {
 public:
  explicit TermSolver(const FermionOptions& options);

  /// Starts a trajectory.
  void refresh();

  /// M^dagger M x = b
  void solve_normal(Field& x, const std::shared_ptr<Dirac>& m, const Field& b, double tolerance,
                    Start start = Start::zero);
  /// Gives x a member for each of the rising shifts. The spectrum of M^dagger M need only be roughly right.
  void solve_shifted(Field& x, const std::shared_ptr<Dirac>& m, const std::vector<ShiftGoal>& shifts, const Field& b,
                     const SpectralRange& spectrum);

  /// Whether M^dagger M + shift is the square of an operator that multigrid solves.
  static bool shifts_by_twist(const DiracParameters& quarks);

  [[nodiscard]] std::int64_t iterations() const { return iterations_; }
  [[nodiscard]] double work() const { return work_; }

 private:
  [[nodiscard]] SolverOptions with_tolerance(double tolerance, Start start = Start::zero) const;
  Multigrid* demand();
  void forget(Multigrid& multigrid);
  void by_method(Field& x, const std::shared_ptr<Dirac>& m, const Field& b, const SolverOptions& options);
  /// Sets `multigrid` to null if it was on demand and has failed.
  void by_multigrid(Field& x, const std::shared_ptr<Dirac>& m, const Field& b, const SolverOptions& options,
                    Multigrid*& multigrid);

  SolverOptions options_;           ///< without the multigrid
  std::optional<Multigrid> given_;  ///< shared with the caller's
  std::function<Multigrid*()> on_demand_;
  std::map<const Dirac*, Multigrid*> chosen_;  ///< for this trajectory
  std::int64_t iterations_ = 0;
  double work_ = 0;
};

}  // namespace trefoil::detail
