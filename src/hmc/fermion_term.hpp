#pragma once

#include <algorithm>

#include "core/fail.hpp"
#include "field/checks.hpp"
#include "force/force_sum.hpp"
#include "hmc/library_term.hpp"
#include "hmc/term_solver.hpp"
#include "hmc/work.hpp"

namespace trefoil::detail {

/// An operator in double, as the solvers and as the public classes take it.
struct TermOperator {
  explicit TermOperator(const std::shared_ptr<Dirac>& state) : dirac(state), front(state) {}

  std::shared_ptr<Dirac> dirac;
  CloverDirac<double> front;
};

/// Checks the parameters as a CloverDirac does.
inline TermOperator term_operator(const SmearedLinks& links, const DiracParameters& quarks) {
  return TermOperator(std::static_pointer_cast<Dirac>(CloverDirac(links.smeared(), quarks).builtin()));
}

/// What the fermion terms share: an operator, pseudofermions, a solver, and the guesses of its solves.
///
/// The second solves of a force-gradient step start from the first. Unlike a history, that keeps the step reversible.
class FermionTerm : public LibraryTerm {
 public:
  FermionTerm(std::string name, const SmearedLinks& links, const TermOperator& m, const FermionOptions& options,
              int pseudofermions = 1);
  FermionTerm(const FermionTerm&) = delete;
  FermionTerm& operator=(const FermionTerm&) = delete;
  ~FermionTerm() override = default;

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] const Field& thin_links() const override { return links_.thin(); }
  [[nodiscard]] std::int64_t iterations() const override { return solver_.iterations(); }
  [[nodiscard]] double work() const override { return solver_.work() + work_table().vector_pair * pairs_; }
  void offer_force(SolveQueue& queue, double slack) final;

 protected:
  /// Those of a force on the present links, for each pseudofermion.
  virtual std::deque<TermSystems> force_systems(double tolerance) = 0;
  /// The same, solved.
  std::deque<TermSystems> solve_for_force(const ForceAccumulator& force);
  /// Adds the force of coefficient b^dagger (M^dagger M + shift)^-1 b, from its solution x.
  void add_inverse_force(ForceAccumulator& force, double coefficient, const Field& x);
  /// Adds that action, with the square of the error of x.
  void add_inverse_action(ActionSum& sum, double coefficient, const Field& b, double shift, const Field& x) const;

  /// Comes first in `refresh`.
  void start_trajectory();
  void require_drawn() const;
  [[nodiscard]] SpinorField<double> temporary() const;

  /// No looser than 1e-3, unless the tolerance itself is.
  static double loosened(double tolerance, double factor) {
    return std::max(tolerance, std::min(tolerance * factor, 1e-3));
  }

  SmearedLinks links_;
  TermOperator m_;
  SpinorField<double> phi_;
  TermSolver solver_;
  double action_tolerance_;
  double pairs_ = 0;  ///< of vectors, in all its forces so far

 private:
  void begin_force(double slack);

  double force_tolerance_;
  std::string name_;
  bool is_drawn_ = false;
  std::deque<TermSystems> offered_;
  std::uint64_t offered_version_ = 0;      ///< of the links
  std::vector<std::vector<Field>> loose_;  ///< the solutions of the last force, if that had slack
};

}  // namespace trefoil::detail
