#pragma once

#include <functional>
#include <vector>

#include "trefoil/field/random.hpp"
#include "trefoil/hmc/action_term.hpp"

namespace trefoil {

namespace detail {
class HmcState;
}

/// The reversible scheme of one time scale.
enum class Integrator {
  leapfrog,        ///< second order, 1 force a step
  omelyan,         ///< second order, 2 forces
  omelyan4,        ///< fourth order, 5 forces
  force_gradient,  ///< fourth order, 3 forces
};

/// One level of a nested integrator.
struct IntegratorLevel {
  Integrator integrator = Integrator::omelyan;  ///< levels may differ in it
  int steps = 1;                                ///< for the trajectory, or for each link update of the level above
  std::vector<TermPtr> terms{};                 ///< those whose forces are taken on this level
};

/// What all trajectories of a chain share.
struct HmcOptions {
  double length = 1;  ///< of a trajectory, in the time of dU/dt = P U
  /// Of momenta, pseudofermions and the Metropolis step. Give it to repeat a chain; the first rank's is used.
  std::uint64_t seed = fresh_seed();
  /// Called on all ranks before each update of the links. It may throw, on all of them, to stop the trajectory.
  std::function<void()> progress{};
};

/// The seed for a new chain that starts from the links `start`: it mixes `seed` with a checksum of them. With `seed`
/// itself, the chain would draw the same numbers as any other that has it, such as the one that made those links. The
/// result is the same on every rank grid.
std::uint64_t seed_for_start(std::uint64_t seed, const GaugeField<double>& start);

/// The force and the cost of one term in one trajectory.
struct TermReport {
  std::string name;             ///< with a number appended if an earlier term has the same
  double force_norm = 0;        ///< the root of the mean of -tr F^2 over the links, at the start
  std::int64_t iterations = 0;  ///< of all its solves
  double seconds = 0;           ///< without the force pass that it shares
};

/// The outcome of `Hmc::trajectory`. Times are wall-clock times on this rank.
struct TrajectoryReport {
  double delta_h = 0;               ///< H at the end less H at the start, accepted or not
  bool accepted = false;            ///< if not, the links are as they were
  std::vector<TermReport> terms;    ///< in the order of the levels
  double shared_force_seconds = 0;  ///< in `ForceAccumulator::finish`, which the terms share
  double seconds = 0;               ///< in all
};

/// What is left after a trajectory and its reverse.
struct Irreversibility {
  double links = 0;    ///< the largest Frobenius norm of the change of a link
  double delta_h = 0;  ///< H after both less H at the start
};

/// Whether a trajectory ends with the accept-reject step. `no` is for thermalisation.
enum class Metropolis { yes, no };

/// Hybrid Monte Carlo with H = -sum tr P^2 + S, dU/dt = P U and dP/dt = -F.
///
/// A trajectory depends on the links, the seed and its number alone, so those are all that a restart needs. Its random
/// numbers are the same on every rank grid and backend. An error names the trajectory and the term. Any exception
/// leaves the links as they were before it. Copies are the same object.
class Hmc {
 public:
  /// Shares `u`, on which the terms are built, and projects it onto SU(3) unless it is there to rounding. The first
  /// level is the outermost.
  Hmc(GaugeField<double>& u, std::vector<IntegratorLevel> levels, const HmcOptions& options = {});
  ///@{
  /// Shares the links and the terms.
  Hmc(const Hmc&) = default;
  Hmc& operator=(const Hmc&) = default;
  ///@}
  ~Hmc() = default;

  /// Accepted links are projected onto SU(3). Without the Metropolis step, all are accepted whose delta H is finite.
  TrajectoryReport trajectory(int number, Metropolis metropolis = Metropolis::yes);

  /// Runs that trajectory there and back, and then restores the links.
  Irreversibility check_reversibility(int number);

  /// The one in use, which a restart needs to go on with the same numbers. Not collective, like the next two.
  [[nodiscard]] std::uint64_t seed() const;
  /// The names of `TrajectoryReport::terms`.
  [[nodiscard]] std::vector<std::string> term_names() const;
  /// The links at the moment of the last error, or null if there has been none.
  [[nodiscard]] const GaugeField<double>* failed_links() const;

 private:
  std::shared_ptr<detail::HmcState> state_;
};

}  // namespace trefoil
