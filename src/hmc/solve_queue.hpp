#pragma once

#include <functional>
#include <vector>

#include "multigrid/joint_solve.hpp"

namespace trefoil::detail {

/// Collects systems for multigrid, from the terms of one kick, and solves them in as few batches as they allow.
class SolveQueue {
 public:
  struct Entry {
    NormalSystem* system;   ///< it must stay until `run`
    SolverOptions options;  ///< with the multigrid
    /// Whether the links are next to those of that multigrid's last solve.
    bool is_displaced;
    /// Gets the system's share of the work.
    std::function<void(double work)> charge;
  };

  void add(Entry entry) { entries_.push_back(std::move(entry)); }
  /// A system that multigrid fails on is left unsolved.
  void run();

 private:
  std::vector<Entry> entries_;
};

/// The work of all its set-ups and rebuilds so far.
double upkeep_of(const Multigrid& multigrid);

}  // namespace trefoil::detail
