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
struct SplitTuner {
  /// All the ways that it has measured, the best first.
  [[nodiscard]] std::vector<MeasuredAction> search(const ActionEntry& given, Probe& probe);

  /// The action with a plausible split, unless it has its own. Without a split, each low mode of light quarks makes the
  /// links oscillate at a frequency of about 1 / (2 sqrt(eigenvalue)), and on such a path any force looks rough.
  [[nodiscard]] ActionEntry without_stiff_modes(const ActionEntry& given);

  TermBuilder& builder;
  /// The cost of an accepted trajectory with these quarks.
  std::function<double(const MeasuredAction&)> score{};
  const TuneOptions& options;
  /// Whether the forces are going to get loose tolerances and, for one flavour, cheap approximations.
  bool cheap_forces = false;
  std::map<const ActionEntry*, std::map<EvenOdd, SpectralRange>> spectra{};  ///< that it has estimated
};

}  // namespace trefoil::detail
