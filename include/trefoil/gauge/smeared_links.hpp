#pragma once

#include <memory>

#include "trefoil/gauge/smearing.hpp"

namespace trefoil {

/// The links that a fermion term sees: a gauge field, after any steps of stout smearing. It shares the gauge field and
/// follows its changes. Copies share the smeared fields, so give one object to all terms with the same smearing.
class SmearedLinks {
 public:
  /// Allocates a gauge field for each step, unless rho is 0. Implicit, so that a term takes plain links too.
  SmearedLinks(const GaugeField<double>& u, const StoutSmearing& stout = {});
  ///@{
  /// Shares the gauge field and the smeared ones.
  SmearedLinks(const SmearedLinks&) = default;
  SmearedLinks& operator=(const SmearedLinks&) = default;
  ///@}
  ~SmearedLinks() = default;

  /// The gauge field. Not collective.
  [[nodiscard]] const GaugeField<double>& thin() const;
  /// The result. It is smeared anew when it is next read after a change, also by an operator that is built on it.
  /// Not collective.
  [[nodiscard]] const GaugeField<double>& smeared() const;

  /// The chain rule: turns the force of an action on the smeared links into its force on the gauge field.
  void pull_back(MomentumField<double>& force) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace trefoil
