// A checkpoint is an ILDG file whose note holds the rest of a chain's state as JSON. docs/files.md gives the format.
#pragma once

#include "cli/hmc/run_file.hpp"

namespace trefoil::cli {

struct Chain {
  static constexpr const char* shared_force = "shared_force";
  static constexpr const char* rest = "rest";

  int trajectory = 0;
  int last_unchecked = 0;                   ///< the last trajectory without the Metropolis step
  std::map<std::string, double> seconds{};  ///< by term, and for the two parts above

  [[nodiscard]] double seconds_of(const std::string& part) const {
    return seconds.contains(part) ? seconds.at(part) : 0;
  }
};

std::string checkpoint_note(const RunFile& run, const Chain& chain);

/// Refuses a run whose physics or seed is not that of the note, unless its chain has no trajectory yet.
Chain continued_chain(const RunFile& run, const std::string& note);

}  // namespace trefoil::cli
