#pragma once

#include <deque>
#include <map>

#include "hmc/solve_queue.hpp"
#include "solver/multi_shift.hpp"
#include "trefoil/hmc/terms.hpp"
#include "trefoil/multigrid/multigrid.hpp"

namespace trefoil::detail {

/// (M^dagger M + shift) x = b for one source and some rising shifts.
struct TermSystems {
  std::shared_ptr<Dirac> m;
  Field b;
  std::vector<ShiftGoal> shifts;
  /// That of M^dagger M, roughly. It is unknown only if the one shift is 0.
  std::optional<SpectralRange> spectrum{};
  /// One for each shift, in the end. Any that it starts with are guesses.
  std::vector<Field> x{};
  /// Whether those guesses are solutions for links next to these.
  bool is_displaced = false;
  /// Set by `TermSolver::offer`: the first systems, which multigrid is to solve.
  std::optional<std::deque<NormalSystem>> for_multigrid{};
};

/// The solves of one fermion term. It chooses between multigrid and the term's Krylov method, and counts their cost.
///
/// A multigrid on demand is chosen in an operator's first solve after `refresh`. That is on the first links of a
/// trajectory, where multigrid is set up anew, so a restarted chain makes the same choices with the same vectors.
class TermSolver {
 public:
  explicit TermSolver(const FermionOptions& options);

  /// Starts a trajectory.
  void refresh();

  /// Gives the queue those of the systems that suit multigrid.
  void offer(TermSystems& systems, SolveQueue& queue);
  /// Solves all that a queue has not.
  void solve(TermSystems& systems);
  /// (M^dagger M)^-1 b
  Field solve_normal(const std::shared_ptr<Dirac>& m, const Field& b, double tolerance);

  /// Whether M^dagger M + shift is the square of an operator that multigrid solves.
  static bool shifts_by_twist(const DiracParameters& quarks);

  [[nodiscard]] std::int64_t iterations() const { return iterations_; }
  [[nodiscard]] double work() const { return work_; }

 private:
  [[nodiscard]] SolverOptions with_tolerance(double tolerance, Start start = Start::zero) const;
  /// Null for the term's Krylov method.
  Multigrid*& multigrid_for(const TermSystems& systems);
  bool is_slow_without_multigrid(const TermSystems& systems);
  Multigrid* demand();
  void forget(Multigrid& multigrid);
  void by_method(Field& x, const System& system, const Field& b, const SolverOptions& options);
  /// Sets `multigrid` to null if it was on demand and has failed.
  void by_multigrid(NormalSystem& system, Multigrid*& multigrid);

  SolverOptions options_;           ///< without the multigrid
  std::optional<Multigrid> given_;  ///< shared with the caller's
  std::function<Multigrid*()> on_demand_;
  std::map<const Dirac*, Multigrid*> chosen_;  ///< for this trajectory
  std::int64_t iterations_ = 0;
  double work_ = 0;
};

}  // namespace trefoil::detail
