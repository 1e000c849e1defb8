#pragma once

#include <set>

#include "ensemble/run_file.hpp"
#include "trefoil/ensemble/chain.hpp"

namespace trefoil::detail {

/// Of the history and the measurements. `saved` are the numbers of the configurations in the folder. Not collective.
ChainAnalysis analyse(const ChainReport& chain, const RunSettings& run, const std::set<int>& saved);

}  // namespace trefoil::detail
