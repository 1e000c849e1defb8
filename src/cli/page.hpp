#pragma once

#include "trefoil/ensemble/chain.hpp"

namespace trefoil::cli {

/// The report of a chain, as one HTML page that needs no other file.
std::string page(const std::string& title, const ChainReport& chain);

}  // namespace trefoil::cli
