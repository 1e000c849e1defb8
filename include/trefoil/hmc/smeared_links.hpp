#pragma once

#include <memory>

#include "trefoil/field/fields.hpp"

namespace trefoil {

/// The arguments of `stout_smear`. The default is no smearing.
struct StoutOptions {
  double rho = 0;  ///< at most 1 in size
  int steps = 0;   ///< up to 64
};

/// The links that a fermion term sees: a gauge field, after any steps of stout smearing. It shares the gauge field and
/// follows its changes. Copies share the smeared fields, so give one object to all terms with the same smearing.
class SmearedLinks {
 public:
  /// Allocates a gauge field for each step. Implicit, so that a term takes plain links too.
  SmearedLinks(const GaugeField<double>& u, const StoutOptions& stout = {});
  ///@{
  /// Shares the gauge field and the smeared ones.
  SmearedLinks(const SmearedLinks&) = default;
  SmearedLinks& operator=(const SmearedLinks&) = default;
  ///@}
  ~SmearedLinks() = default;

  /// The gauge field. Not collective.
  [[nodiscard]] const GaugeField<double>& thin() const;
  /// The result, brought up to date. An operator that is built on it changes with this call.
  [[nodiscard]] const GaugeField<double>& smeared() const;

  /// The chain rule: turns the force of an action on the smeared links into its force on the gauge field.
  void pull_back(MomentumField<double>& force) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace trefoil
