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
  [[nodiscard]] std::vector<MeasuredAction> search(const ActionEntry& given) const;

  TermBuilder& builder;
  Probe& probe;
  /// The cost of an accepted trajectory with these quarks.
  std::function<double(const MeasuredAction&)> score;
  const TuneOptions& options;
  /// Whether the forces are going to get loose tolerances and, for one flavour, cheap approximations.
  bool cheap_forces;
};

}  // namespace trefoil::detail
