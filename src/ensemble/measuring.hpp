#pragma once

#include "ensemble/run_file.hpp"
#include "trefoil/ensemble/measurements.hpp"

namespace trefoil::detail {

/// Leaves the links as they are, and returns an error instead of throwing it. Collective.
Measurement measure_links(const GaugeField<double>& u, const RunSettings& run, const MeasureEntry& entry,
                          std::uint64_t seed);

}  // namespace trefoil::detail
