// Run files as text, which reads back to the same settings.
#pragma once

#include "ensemble/run_file.hpp"

namespace trefoil::detail {

/// The tables `level` and `action`. With `notes`, a comment for each action, it also explains the keys.
std::string algorithm_text(const Algorithm& algorithm, const std::vector<std::string>& notes = {});

/// The tables `lattice` and `run`, for a file in that folder.
std::string chain_text(const RunSettings& run, const std::filesystem::path& folder);

/// Each line of the text, behind a #.
std::string comment_text(const std::string& text);

}  // namespace trefoil::detail
