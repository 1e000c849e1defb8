#pragma once

#include "trefoil/hmc/action_term.hpp"

namespace trefoil::detail {

class SolveQueue;

/// A term that runs no code of the user's outside a solve, so that its work is part of the trajectory's `Call`.
class LibraryTerm : public ActionTerm {
 public:
  /// Those that its force is on.
  [[nodiscard]] virtual const Field& thin_links() const = 0;
  /// May come before `add_force`, with the slack of that. The term gives the queue what it can solve with others.
  virtual void offer_force(SolveQueue& /*queue*/, double /*slack*/) {}
};

}  // namespace trefoil::detail
