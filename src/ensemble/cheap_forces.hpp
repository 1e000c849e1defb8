// The approximations in the forces of rational actions, where a run file leaves them open.
#pragma once

#include "ensemble/term_builder.hpp"

namespace trefoil::detail {

/// The `force_accuracy` at which a piece adds no more than about that variance to delta H.
double force_accuracy_for(std::int64_t volume, double variance);

/// What the cheap forces of an action add to the variance of delta H, roughly.
double variance_of_forces(const ActionEntry& action, std::int64_t volume);

/// With room for the spectra of other links of the same ensemble.
SpectralRange force_range_around(const SpectralRange& spectrum, const Lattice& lattice);

/// On fewer sites the spectrum moves too much for a cheap force by default, and there is little time to gain.
inline constexpr std::int64_t least_volume_for_cheap_forces = std::int64_t{16} * 16 * 16 * 16;

/// Whether it is a rational action whose force may be made cheap.
bool leaves_force_open(const ActionEntry& action);

/// Gives such an action the default cheap force, on its own range or else on a stored one. Without any, it stays.
ActionEntry with_cheap_force(ActionEntry action, std::int64_t volume, const ForceRanges& stored);

/// The terms of a chain. On a large lattice, a rational action without a `force_accuracy` gets a cheap force. Unless
/// the action gives a range, that is on one which the chain stores. Detailed balance needs the range to stay, so it
/// only ever grows, and only when the spectrum has left it.
class ChainTerms {
 public:
  /// It refers to `ranges`.
  ChainTerms(const GaugeField<double>& u, Algorithm algorithm, ForceRanges& ranges,
             std::int64_t cheap_from = least_volume_for_cheap_forces);

  /// Comes before each trajectory. Returns whether a range has changed, and with it the terms.
  bool cover_spectra();

  /// For each action.
  [[nodiscard]] const std::vector<std::vector<TermPtr>>& terms() const { return terms_; }
  [[nodiscard]] std::vector<IntegratorLevel> levels() const;

 private:
  [[nodiscard]] bool is_open(const ActionEntry& action) const;
  std::vector<TermPtr> terms_of(const ActionEntry& action);

  Lattice lattice_;
  Algorithm algorithm_;
  ForceRanges& ranges_;
  std::int64_t cheap_from_;
  TermBuilder builder_;
  std::vector<std::vector<TermPtr>> terms_;
};

}  // namespace trefoil::detail
