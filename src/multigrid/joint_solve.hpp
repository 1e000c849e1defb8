#pragma once

#include <span>

#include "dirac/dirac.hpp"
#include "trefoil/solver/solve.hpp"

namespace trefoil::detail {

/// M^dagger M x = b for one vector, whose entries are of order 1.
struct NormalSystem {
  Field x;
  std::shared_ptr<Dirac> m;
  Field b;
  double tolerance;
  Start start = Start::zero;
  int iterations = 0;
  bool is_solved = false;  ///< by its true residual
};

/// The most systems of a joint solve. More would take more memory, and gain little.
inline constexpr int max_joint_systems = 4;

/// The directions that GCR keeps for so many systems. Those of a batch are most of a trajectory's temporaries, so it
/// gets fewer. A system that is then too hard is solved again by itself.
constexpr int joint_restart(int restart, std::size_t systems) { return systems > 1 ? restart - restart / 4 : restart; }

/// Solves systems whose operators may form a DiracFamily as one batch, by the multigrid of the options. It gives up on
/// the first difficulty, without an error. Any x that is then not solved is still as good a guess as it was.
void solve_jointly(std::span<NormalSystem* const> systems, const SolverOptions& options);

}  // namespace trefoil::detail
