#pragma once

#include "ensemble/term_builder.hpp"

namespace trefoil::detail {

/// One way to compute an action, and what the probe has found of it.
struct MeasuredAction {
  ActionEntry action;
  SpectralRange spectrum{};  ///< of M^dagger M, in its even-odd form
  std::vector<TermProfile> pieces{};
};

/// Looks for the split, the even-odd form and the number of pseudofermions, where a quark action leaves them open.
class SplitTuner {
 public:
  struct Search {
    Probe& probe;
    /// The cost of an accepted trajectory with these quarks.
    std::function<double(const MeasuredAction&)> score;
    /// Whether the forces are going to get loose tolerances and, for one flavour, cheap approximations.
    bool cheap_forces;
  };

  /// It refers to all three.
  SplitTuner(TermBuilder& builder, const ActionEntry& given, const TuneOptions& options)
      : builder_(builder), given_(given), options_(options) {}

  /// The action with a plausible split, unless it has its own. Without a split, each low mode of light quarks makes the
  /// links oscillate at a frequency of about 1 / (2 sqrt(eigenvalue)), and on such a path any force looks rough.
  [[nodiscard]] ActionEntry without_stiff_modes();

  /// All the ways that it has measured, the best first. It starts from the plausible split.
  [[nodiscard]] std::vector<MeasuredAction> search(const Search& how);

 private:
  /// Twists that divide the singular values of M evenly on a logarithmic scale, and are then stretched.
  struct Ladder {
    int rungs = 0;
    double stretch = 1;
    EvenOdd form = EvenOdd::asymmetric;
    int pseudofermions = 1;
  };

  [[nodiscard]] const Lattice& lattice() const { return builder_.links(given_).thin().lattice(); }
  [[nodiscard]] bool form_is_open() const;
  const SpectralRange& spectrum(EvenOdd form);
  double condition();
  Ladder plausible_ladder();
  Split split_of(const Ladder& ladder);
  ActionEntry action_of(const Ladder& ladder, bool cheap_forces);
  [[nodiscard]] ActionEntry with_rough_forces(ActionEntry action) const;
  MeasuredAction measure(const Ladder& ladder, const Search& how);

  TermBuilder& builder_;
  const ActionEntry& given_;
  const TuneOptions& options_;
  std::map<EvenOdd, SpectralRange> spectra_;  ///< that it has estimated
};

}  // namespace trefoil::detail
