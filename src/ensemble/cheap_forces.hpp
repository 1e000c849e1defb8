// The approximations in the forces of rational actions, where a run file leaves them open.
#pragma once

#include "ensemble/term_builder.hpp"

namespace trefoil::detail {

/// The `force_accuracy` at which a piece adds no more than about that variance to delta H.
double force_accuracy_for(const Lattice& lattice, double variance);

/// With room for the spectra of other links of the same ensemble.
SpectralRange force_range_around(const SpectralRange& spectrum, const Lattice& lattice);

/// The terms of a chain. On a large lattice, a rational action without a `force_accuracy` gets a cheap force. Unless
/// the action gives a range, that is on one which the chain stores. Detailed balance needs the range to stay, so it
/// only ever grows, and only when the spectrum has left it.
class ChainTerms {
 public:
  /// Below this the spectrum moves too much, and there is little time to gain.
  static constexpr std::int64_t least_volume = std::int64_t{16} * 16 * 16 * 16;

  /// It refers to `ranges`.
  ChainTerms(const GaugeField<double>& u, Algorithm algorithm, ForceRanges& ranges,
             std::int64_t cheap_from = least_volume);

  /// Comes before each trajectory. Returns whether a range has changed, and with it the terms.
  bool cover_spectra();

  /// For each action.
  [[nodiscard]] const std::vector<std::vector<TermPtr>>& terms() const { return terms_; }
  [[nodiscard]] std::vector<IntegratorLevel> levels() const;

 private:
  [[nodiscard]] bool is_open(const ActionEntry& action) const;
  std::vector<TermPtr> terms_of(ActionEntry action);

  Lattice lattice_;
  Algorithm algorithm_;
  ForceRanges& ranges_;
  std::int64_t cheap_from_;
  TermBuilder builder_;
  std::vector<std::vector<TermPtr>> terms_;
};

}  // namespace trefoil::detail
