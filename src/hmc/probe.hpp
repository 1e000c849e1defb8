#pragma once

#include <array>
#include <vector>

#include "field/host_copy.hpp"
#include "trefoil/hmc/tune.hpp"

namespace trefoil::detail {

/// All that the choice of levels knows of a term. Norms are sums of -tr F^2 over the lattice, and the derivatives are
/// along the molecular dynamics.
struct TermProfile {
  double force_cost = 0;
  double shared_cost = 0;      ///< of the pass that it shares with the other terms of a kick
  double trajectory_cost = 0;  ///< of its heatbath and its two actions
  double force2 = 0;           ///< |F|^2
  double slope2 = 0;           ///< |dF/dt|^2
  double third2 = 0;           ///< |d^3F/dt^3|^2
  double own_frequency = 0;    ///< at which the links would swing under this force alone, in its stiffest modes
};

/// Four successive links of a short run of molecular dynamics, on which any terms can be measured. Each measure is a
/// sum over all links, so one sample gives it well, where one trajectory says little of the spread of delta H.
///
/// It moves the links that the terms are built on, and leaves them moved. It keeps those links and the forces on them
/// on the host, so that tuning takes no more of a GPU's memory than a trajectory.
class Probe {
 public:
  /// The terms are the whole action.
  Probe(GaugeField<double>& u, const std::vector<TermPtr>& action, Costs costs);
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;
  ~Probe() = default;

  /// Whether the run has left the kinetic energy as it was, within its noise and a few per cent.
  [[nodiscard]] bool in_equilibrium() const { return in_equilibrium_; }

  std::vector<TermProfile> profiles(const std::vector<TermPtr>& terms);
  /// Only the costs, from one force. They are infinite for a term that fails.
  std::vector<TermProfile> costs(const std::vector<TermPtr>& terms);
  /// Always on the same links and with the same random numbers, to compare two ways of computing the same terms.
  std::vector<MomentumField<double>> forces(const std::vector<TermPtr>& terms);

 private:
  static constexpr int points = 4;

  /// Returns false if the step is too long for the fastest modes.
  bool run(const std::vector<TermPtr>& action);
  template <class Work>
  double cost_of(const ActionTerm& term, const Work& work) const;
  /// Returns the cost of its heatbath and of two actions.
  double begin_trajectory(ActionTerm& term, std::size_t index) const;
  /// Lets the terms share their batches of multigrid, as those of a kick do.
  void solve_together(const std::vector<TermPtr>& terms, std::vector<TermProfile>& spent) const;
  MomentumField<double> force_of(ActionTerm& term, TermProfile& spent) const;
  /// From the term's dF/dt, and its force at the end of the path.
  double own_frequency(ActionTerm& term, const MomentumField<float>& slope, const MomentumField<float>& force);

  GaugeField<double> u_;
  Costs costs_;
  double step_ = 0.05;
  std::vector<HostCopy> path_;
  std::array<std::vector<HostCopy>, points> forces_;  ///< of each term on the path; their memory serves all calls
  bool in_equilibrium_ = true;
};

/// Runs `work`, and then puts the links back as they were, after an error too.
void keeping_links(GaugeField<double>& u, const std::function<void()>& work);

/// Of the random numbers of a tuner.
inline constexpr std::uint64_t tuning_seed = 0x74756e696e67;

}  // namespace trefoil::detail
