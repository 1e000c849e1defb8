// What a table `measure` of a run file holds. docs/measurements.md gives the keys.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "trefoil/gauge/flow.hpp"
#include "trefoil/measure/mesons.hpp"
#include "trefoil/measure/reweighting.hpp"
#include "trefoil/measure/spectrum.hpp"

namespace trefoil::detail {

struct FlowEntry {
  FlowOptions options{.reach = 1.4};
  bool keeps_slices = false;
};

struct ValenceQuarks {
  DiracParameters quarks;
  StoutSmearing stout{.steps = 0};
};

struct MesonsEntry : ValenceQuarks {
  std::optional<DiracParameters> second{};
  MesonOptions options{};
  int sources = 1;
  std::optional<Coordinates> site{};
  std::optional<std::array<int, 2>> plateau{};
  bool is_anisotropic = false;  ///< the gauge action

  /// With a boundary.
  [[nodiscard]] int source_time(int slices) const { return site ? (*site)[3] : slices / 4; }
  /// The last distance from the source at which there are effective masses.
  [[nodiscard]] int last_time(BoundaryKind boundary, int slices) const {
    if (boundary == BoundaryKind::periodic) return slices / 2 - 1;
    return slices - source_time(slices) - (boundary == BoundaryKind::open ? 3 : 2);
  }
};

struct SpectrumEntry : ValenceQuarks {
  EigenOptions options{.tolerance = 1e-3};
};

struct MeasureEntry {
  std::string name;
  int every = 10;
  std::variant<FlowEntry, MesonsEntry, SpectrumEntry, ReweightingOptions> what;
  std::string request{};  ///< all in its table that decides its results, as text

  [[nodiscard]] bool is_reweighting() const { return std::holds_alternative<ReweightingOptions>(what); }
};

}  // namespace trefoil::detail
