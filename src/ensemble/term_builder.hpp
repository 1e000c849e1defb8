#pragma once

#include <map>
#include <memory>

#include "ensemble/run_file.hpp"

namespace trefoil::detail {

/// Makes the terms of a run file's actions. Those with the same smearing share it. Those that also differ only in
/// their mass share a multigrid, which is made for the lightest of them when a term first needs it.
class TermBuilder {
 public:
  TermBuilder(const GaugeField<double>& u, std::vector<ActionEntry> actions);

  /// One for each piece. The action has the physics of one that the constructor was given.
  std::vector<TermPtr> terms(const ActionEntry& action);
  /// Those of all the actions, in order.
  std::vector<TermPtr> terms(const std::vector<ActionEntry>& actions);
  /// For an algorithm that has its steps.
  std::vector<IntegratorLevel> levels(const Algorithm& algorithm);

  const SmearedLinks& links(const ActionEntry& action);

 private:
  class SharedMultigrid;

  std::shared_ptr<SharedMultigrid> multigrid(const ActionEntry& action);
  FermionOptions options(const ActionEntry& action, const PieceEntry& piece);

  GaugeField<double> u_;
  std::vector<ActionEntry> actions_;
  std::map<std::tuple<double, int, int>, SmearedLinks> smearings_;
  /// By the index of the lightest action, the blocks and the vectors.
  std::map<std::tuple<std::size_t, std::vector<Coordinates>, std::vector<int>>, std::shared_ptr<SharedMultigrid>>
      multigrids_;
};

}  // namespace trefoil::detail
