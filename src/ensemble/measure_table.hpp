#pragma once

#include "ensemble/run_file.hpp"
#include "ensemble/table.hpp"

namespace trefoil::detail {

/// Sets `run.measures` from the file's tables `measure`, if it has any. The rest of the file has been read.
void read_measures(RunSettings& run, const std::optional<TomlEntry>& tables);

}  // namespace trefoil::detail
