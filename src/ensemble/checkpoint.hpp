// A checkpoint is an ILDG file whose note holds the rest of a chain's state as JSON. docs/files.md gives the format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "ensemble/run_file.hpp"
#include "trefoil/ensemble/checkpoint.hpp"

namespace trefoil::detail {

inline constexpr int checkpoint_version = 2;

/// What a chain that tunes itself has chosen.
struct StoredTuning {
  std::string algorithm;      ///< the tables `level` and `action` of a run file
  std::uint32_t request = 0;  ///< a checksum of what the user's file had fixed
  bool for_good = false;      ///< it was made after the thermalisation, with full care
  bool was_outgrown = false;  ///< the last trajectory has shown that it no longer suits the links
};

/// All of a chain's state but its links.
struct ChainState : Checkpoint {
  int version = checkpoint_version;  ///< of the note that it came from
  bool seed_was_drawn = false;
  std::string action{};  ///< what decides the distribution, as JSON
  std::optional<StoredTuning> tuning{};
  ForceRanges force_ranges{};
};

/// A new checkpoint is written as `next`. Then `last` becomes `previous`, and `next` becomes `last`.
struct CheckpointFiles {
  explicit CheckpointFiles(const std::filesystem::path& folder)
      : next(folder / "checkpoint.next"), last(folder / "checkpoint"), previous(folder / "checkpoint.previous") {}

  [[nodiscard]] bool any() const { return exists(last) || exists(previous); }
  /// `last`, unless a run was killed between the two renames. Collective.
  [[nodiscard]] std::filesystem::path newest(const Communicator& comm) const;

  std::filesystem::path next, last, previous;
};

std::string checkpoint_note(const ChainState& chain);

/// Throws if the note is damaged. Of a note from a later version of the format, only that version is read.
ChainState parse_checkpoint_note(const std::string& note);

/// The same for the note of a file, which the message then names. Collective.
ChainState parse_checkpoint_note(const Communicator& comm, const std::filesystem::path& path, const std::string& note);

/// The chain that a run works on: the stored one, or a new one if that has no trajectory yet. Refuses a run whose
/// physics or seed is not that of the chain. A new chain takes the seed `drawn` unless it has one.
ChainState chain_for(const RunSettings& run, const std::optional<ChainState>& stored, std::uint64_t drawn);

}  // namespace trefoil::detail
