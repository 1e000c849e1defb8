#pragma once

#include <list>

#include "trefoil/solver/linear_operator.hpp"

namespace trefoil {

/// A chronological guess: the best combination of the last solutions of a slowly changing system. It makes molecular
/// dynamics reversible only to the tolerance of the solver.
template <FieldReal Real>
class SolutionHistory {
 public:
  /// Starts empty, and keeps up to `capacity` solutions, which must be at least 1.
  explicit SolutionHistory(int capacity);

  /// Keeps a copy of a solution, in the place of the oldest if need be.
  void add(const SpinorField<Real>& x);
  /// Frees the solutions, so that the next guess is zero.
  void clear() { solutions_.clear(); }

  /// Sets x to the combination with the least |b - M x|, or to zero if there are no solutions yet.
  void guess(SpinorField<Real>& x, const LinearOperator<Real>& m, const SpinorField<Real>& b) const;
  /// The same for M^dagger M x = b: the combination whose error e has the least |M e|.
  void guess_normal(SpinorField<Real>& x, const LinearOperator<Real>& m, const SpinorField<Real>& b) const;

 private:
  int capacity_;
  std::list<SpinorField<Real>> solutions_;  // the newest first
};

}  // namespace trefoil
