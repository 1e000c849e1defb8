#pragma once

#include <vector>

#include "trefoil/hmc/action_term.hpp"

namespace trefoil {

namespace detail {
class HmcState;
}

enum class Integrator {
  leapfrog,        ///< second order, 1 force a step
  omelyan,         ///< second order, 2 forces
  omelyan4,        ///< fourth order, 5 forces
  force_gradient,  ///< fourth order, 3 forces
};

struct TimeScale {
  Integrator integrator = Integrator::omelyan;
  int steps = 1;  ///< for the trajectory, or for each link update of the level above
  std::vector<TermPtr> terms{};
};

struct HmcOptions {
  double length = 1;
  std::uint64_t seed = 1;
};

struct TermReport {
  std::string name;       ///< with a number appended if an earlier term has the same
  double force_norm = 0;  ///< the root of the mean of -tr F^2 over the links, at the start
  std::int64_t iterations = 0;
  double seconds = 0;  ///< without the force pass that it shares
};

struct TrajectoryReport {
  double delta_h = 0;
  bool accepted = false;
  std::vector<TermReport> terms;  ///< in the order of the levels
  double shared_force_seconds = 0;
  double seconds = 0;  ///< in all
};

/// What is left after a trajectory and its reverse.
struct Irreversibility {
  double links = 0;  ///< the largest Frobenius norm of the change of a link
  double delta_h = 0;
};

enum class Metropolis { yes, no };

/// Hybrid Monte Carlo with H = -sum tr P^2 + S, dU/dt = P U and dP/dt = -F.
///
/// A trajectory depends on the links, the seed and its number alone, so those are all that a restart needs. Its random
/// numbers are the same on every rank grid and backend. An error names the trajectory and the term, and leaves the
/// links as they were before it. Copies are the same object.
class Hmc {
 public:
  /// Shares `u`, on which the terms are built, and projects it onto SU(3) unless it is there to rounding. The first
  /// level is the outermost.
  Hmc(GaugeField<double>& u, std::vector<TimeScale> levels, const HmcOptions& options = {});
  Hmc(const Hmc&) = default;
  Hmc& operator=(const Hmc&) = default;
  ~Hmc() = default;

  /// Accepted links are projected onto SU(3). Without the Metropolis step, all are accepted whose delta H is finite.
  TrajectoryReport trajectory(int number, Metropolis metropolis = Metropolis::yes);

  /// Runs that trajectory there and back, and then restores the links.
  Irreversibility check_reversibility(int number);

  /// The names of `TrajectoryReport::terms`. Not collective, like the next.
  [[nodiscard]] std::vector<std::string> term_names() const;
  /// The links at the moment of the last error, or null if there has been none.
  [[nodiscard]] const GaugeField<double>* failed_links() const;

 private:
  std::shared_ptr<detail::HmcState> state_;
};

}  // namespace trefoil
