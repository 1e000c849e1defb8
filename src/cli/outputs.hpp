// What a command may write to.
#pragma once

#include <string>

#include "arguments.hpp"

namespace trefoil::cli {

/// Why the outputs that the arguments name must not be written, or nothing. It is asked before any work, so that a
/// long run does not end by failing to save.
std::string fault_of_outputs(const Arguments& arguments);

/// Returns `path`, unless a configuration has appeared there since the start and would be replaced. Collective.
const std::string& replaceable(const Communicator& comm, const std::string& path, const Arguments& arguments);

}  // namespace trefoil::cli
