/// \file
/// Run files, which describe a chain in TOML. docs/hmc.md gives their keys.
#pragma once

#include <filesystem>
#include <memory>

#include "trefoil/core/communicator.hpp"

namespace trefoil {

namespace detail {
struct RunSettings;
}

/// What a run file is read for. Only for `tuning` may a level leave out its steps.
enum class RunFileUse { chain, tuning };

/// A run file that has been read and checked: the lattice, the action, the integrator and the folder of a chain.
class RunFile {
 public:
  /// Reads the file. An unknown, repeated or impossible key is refused with its line. Collective; no other member is.
  RunFile(const Communicator& comm, const std::filesystem::path& path, RunFileUse use = RunFileUse::chain);

  [[nodiscard]] const std::filesystem::path& output() const;  ///< The folder of the chain.
  [[nodiscard]] int trajectories() const;                     ///< How many the chain is to have in all.

  /// \cond Internal
  [[nodiscard]] const detail::RunSettings& state() const { return *state_; }
  /// \endcond

 private:
  std::shared_ptr<const detail::RunSettings> state_;
};

}  // namespace trefoil
