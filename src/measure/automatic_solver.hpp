#pragma once

#include <optional>

#include "hmc/work.hpp"
#include "lattice/state.hpp"
#include "trefoil/core/error.hpp"
#include "trefoil/multigrid/multigrid.hpp"

namespace trefoil::detail {

/// Begins with the given solver. If that is CG, and a solve takes longer than its share of a multigrid would, it makes
/// one.
class AutomaticSolver {
 public:
  /// `solves` is how many there will be.
  AutomaticSolver(const CloverDirac<double>& lightest, SolverOptions options, bool may_change, int solves)
      : m_(lightest), options_(std::move(options)) {
    if (!may_change || options_.method != Method::cg || options_.multigrid != nullptr || m_.parameters().epsilon)
      return;
    const WorkTable& work = work_table();
    patience_ =
        static_cast<int>(work.multigrid_set_up / solves - std::log10(options_.tolerance) * work.multigrid_per_digit());
  }

  /// Returns what `solve(options)` does.
  template <class Solve>
  SolverReport operator()(const Solve& solve) {
    while (multigrid_ || (patience_ && *patience_ < options_.max_iterations)) {
      SolverOptions tried = options_;
      tried.max_iterations = multigrid_ ? std::min(options_.max_iterations, 1000) : *patience_;
      tried.multigrid = multigrid_ ? &*multigrid_ : nullptr;
      try {
        return solve(tried);
      } catch (const Error&) {  // any cause but a slow solver comes up again
        multigrid_ ? multigrid_.reset() : make_multigrid();
        patience_.reset();
      }
    }
    return solve(options_);
  }

  /// For work that needs the multigrid itself. Null if the trial `solve(options)` is quick without one.
  template <class Solve>
  Multigrid* multigrid_if_slow(const Solve& solve) {
    if (!patience_) return nullptr;
    SolverOptions tried = options_;
    tried.max_iterations = *patience_;
    try {
      solve(tried);
    } catch (const Error&) {  // any cause but a slow solver comes up again
      make_multigrid();
    }
    return multigrid_ ? &*multigrid_ : nullptr;
  }

 private:
  void make_multigrid() {
    try {
      multigrid_.emplace(m_);
    } catch (const Error&) {  // the lattice has no blocks, or the memory no room
      multigrid_.reset();
    }
  }

  const CloverDirac<double>& m_;
  SolverOptions options_;
  std::optional<int> patience_;  ///< in iterations of CG
  std::optional<Multigrid> multigrid_;
};

}  // namespace trefoil::detail
