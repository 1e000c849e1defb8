// What a RunFile holds. docs/hmc.md gives the keys.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "trefoil/dirac/clover_dirac.hpp"
#include "trefoil/gauge/smearing.hpp"
#include "trefoil/hmc/hmc.hpp"
#include "trefoil/hmc/terms.hpp"
#include "trefoil/multigrid/multigrid.hpp"

namespace trefoil::detail {

enum class ActionKind { gauge, two_flavours, one_flavour };

struct ActionEntry {
  ActionKind kind = ActionKind::gauge;
  std::vector<int> levels{};  ///< one for each piece
  double beta = 0;
  double c1 = 0;
  DiracParameters quarks{.even_odd = EvenOdd::asymmetric};
  std::vector<DiracParameters> heavier{};
  StoutSmearing stout{.steps = 0};
  FermionOptions options{};
  std::optional<MultigridOptions> multigrid{};
  std::optional<SpectralRange> range{};
};

struct RunSettings {
  std::optional<Coordinates> extents;
  bool hot = false;
  std::filesystem::path start;  ///< empty for a hot or cold start
  int trajectories = 0;
  int thermalisation = 0;
  int save_every = 10;
  int reversibility_every = 0;
  std::filesystem::path output;
  double length = HmcOptions().length;
  std::optional<std::uint64_t> seed;
  std::vector<IntegratorLevel> levels;  ///< without their terms
  std::vector<ActionEntry> actions;
};

}  // namespace trefoil::detail
