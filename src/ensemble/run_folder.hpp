// The folder of a chain. At every moment it has a whole checkpoint, and the rows and configurations up to that.
// Nothing in it is replaced by something different, except the checkpoints: such files go to aside/.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "ensemble/checkpoint.hpp"
#include "ensemble/folder_lock.hpp"
#include "ensemble/history.hpp"
#include "trefoil/core/communicator.hpp"
#include "trefoil/io/gauge_file.hpp"

namespace trefoil::detail {

/// Every member is collective.
class RunFolder {
 public:
  struct Stored {
    ChainState chain;
    std::optional<GaugeField<double>> links{};  ///< only if the chain has a trajectory
  };
  using LatticeFor = std::function<Lattice(const GaugeFileHeader& header)>;

  /// Takes the folder for this run, or throws. `tell` is called on the first rank alone.
  RunFolder(Communicator comm, std::filesystem::path path, Tell tell);

  /// The last checkpoint, or the one before if that is damaged. Nothing for a new folder.
  std::optional<Stored> read_checkpoint(const LatticeFor& lattice_for);
  void write_checkpoint(const ChainState& chain, const GaugeField<double>& u);

  void open_history(const Columns& columns, const ChainState& chain, const GaugeField<double>& u);
  /// Keeps the trajectory that has just ended: its row, its links if it is a `configuration`, and the checkpoint.
  void keep_trajectory(const ChainState& chain, const HistoryRow& row, const GaugeField<double>& u, bool configuration);
  /// Returns the path of the file, PREFIX_NUMBER.lime.
  std::filesystem::path write_links(const char* prefix, int number, const GaugeField<double>& links);
  /// Writes tuned_NUMBER.toml, and tells any remark.
  void write_tuned_file(int number, const std::string& text, const std::string& remark);
  /// Replaces a file that is made from the others. `text` is called on the first rank alone.
  void write_text(const char* name, const std::function<std::string()>& text);
  /// On the first rank, if the folder is still this run's.
  void as_owner(const std::function<void()>& work);

  [[nodiscard]] ChainHistory history() const;
  /// The numbers of those that are saved.
  [[nodiscard]] std::set<int> configurations() const;
  /// Not collective.
  [[nodiscard]] std::filesystem::path links_path(const char* prefix, int number) const;

 private:
  /// On this rank alone.
  [[nodiscard]] std::set<int> scan_configurations() const;
  /// The rows and the configurations from that trajectory on.
  void set_aside_from(int number);

  Communicator comm_;
  std::filesystem::path path_;
  Tell tell_;
  CheckpointFiles checkpoints_;
  std::optional<FolderLock> lock_;
  std::optional<HistoryFiles> history_;
  std::set<int> found_configurations_;  ///< the numbers of those that were there before this run
};

}  // namespace trefoil::detail
