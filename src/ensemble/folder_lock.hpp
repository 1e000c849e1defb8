// One run at a time in a folder, whatever nodes the runs are on, and whether or not the file system has locks.
//
// It relies only on exclusive creation, which every shared file system has. Each run that takes the folder creates the
// next of the files .owners/1, .owners/2, ..., so that of two contenders only one succeeds, and the highest number is
// the owner. The owner rewrites its file every second. A file that has stopped changing belongs to a dead run.
#pragma once

#include <filesystem>
#include <thread>

namespace trefoil::detail {

class FolderLock {
 public:
  /// Throws if a live run has the folder. After a run was killed on another node, it takes 30 s to be sure of that.
  explicit FolderLock(const std::filesystem::path& folder);

  /// Throws if another run has taken the folder, as it may if this one was suspended. Call it before each write.
  void confirm() const;

 private:
  std::filesystem::path owners_;
  long number_ = 0;
  std::jthread heartbeat_;  ///< marks the file as released when it stops
};

}  // namespace trefoil::detail
