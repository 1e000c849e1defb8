// A checkpoint is an ILDG file whose note holds the rest of a chain's state as JSON. docs/files.md gives the format.
#pragma once

#include "ensemble/run_file.hpp"

namespace trefoil::cli {

inline constexpr int checkpoint_version = 2;

/// All of a chain's state but its links.
struct Chain {
  static constexpr const char* shared_force = "shared_force";
  static constexpr const char* rest = "rest";

  int version = checkpoint_version;  ///< of the note that it came from
  int trajectory = 0;
  int last_unchecked = 0;  ///< the last trajectory without the Metropolis step
  std::uint64_t seed = 0;  ///< as the run file gave it, or as it was drawn
  bool seed_was_drawn = false;
  std::uint64_t key = 0;                    ///< of the random numbers: the seed, mixed with any start file's links
  std::string action{};                     ///< what decides the distribution, as JSON
  std::map<std::string, double> seconds{};  ///< by term, and for the two parts above

  [[nodiscard]] double seconds_of(const std::string& part) const {
    return seconds.contains(part) ? seconds.at(part) : 0;
  }
};

/// A new checkpoint is written as `next`. Then `last` becomes `previous`, and `next` becomes `last`.
struct CheckpointFiles {
  explicit CheckpointFiles(const std::filesystem::path& folder)
      : next(folder / "checkpoint.next"), last(folder / "checkpoint"), previous(folder / "checkpoint.previous") {}

  [[nodiscard]] bool any() const { return exists(last) || exists(previous); }

  std::filesystem::path next, last, previous;
};

std::string checkpoint_note(const Chain& chain);

/// Throws if the note is damaged. Of a note from a later version of the format, only that version is read.
Chain parse_checkpoint_note(const std::string& note);

/// The chain that a run works on: the stored one, or a new one if that has no trajectory yet. Refuses a run whose
/// physics or seed is not that of the chain. A new chain takes the seed `drawn` unless it has one.
Chain chain_for(const RunFile& run, const std::optional<Chain>& stored, std::uint64_t drawn);

}  // namespace trefoil::cli
