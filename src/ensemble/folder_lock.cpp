#include "ensemble/folder_lock.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <mutex>
#include <sstream>
#include <stop_token>
#include <string>
#include <string_view>

#include "core/fail.hpp"

namespace trefoil::detail {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto beat = 1s;
/// An owner's file that stands still for this long is that of a dead run.
constexpr auto silence = 30s;
/// So is one that was last written this long ago, which allows for clocks that differ between nodes.
constexpr auto long_ago = 10min;
constexpr std::string_view released = "released";

std::string text_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

/// When a process of this node started, which tells it from a later one with its number. "-" if there is none.
std::string start_time(long pid) {
  const std::string status = text_of(fmt::format("/proc/{}/stat", pid));
  std::istringstream fields(status.substr(status.rfind(')') + 1));  // after its name, from the third on
  std::string field;
  if (!(fields >> field) || field == "Z") return "-";
  for (int number = 4; number <= 22; ++number) fields >> field;
  return field;
}

/// A run, as its file names it.
struct Owner {
  std::string node;
  std::string pid_scope;  ///< the boot of the node, and the container
  long pid = 0;
  std::string started;
  std::uint64_t inode = 0;  ///< of the folder of owners, which a copy of a live run's folder does not share

  static Owner this_process(const fs::path& owners) {
    std::array<char, 256> node{};
    gethostname(node.data(), node.size() - 1);
    std::error_code ignored;
    struct stat folder {};
    stat(owners.c_str(), &folder);
    const std::string boot = text_of("/proc/sys/kernel/random/boot_id").substr(0, 36);
    const std::string container = fs::read_symlink("/proc/self/ns/pid", ignored);
    return {node.data(), boot + '/' + container, getpid(), start_time(getpid()), folder.st_ino};
  }

  static Owner named_in(const std::string& text) {
    Owner owner;
    std::istringstream(text) >> owner.node >> owner.pid_scope >> owner.pid >> owner.started >> owner.inode;
    return owner;
  }

  [[nodiscard]] std::string line() const {
    return fmt::format("{} {} {} {} {}\n", node, pid_scope, pid, started, inode);
  }
  /// Whether the other's process would be visible to this one.
  [[nodiscard]] bool sees(const Owner& other) const {
    return started != "-" && node == other.node && pid_scope == other.pid_scope;
  }
};

bool is_alive(const fs::path& file, const Owner& self) {
  const std::string first = text_of(file);
  if (first.starts_with(released)) return false;
  if (const Owner owner = Owner::named_in(first); self.sees(owner)) {
    return start_time(owner.pid) == owner.started && owner.inode == self.inode;
  }
  std::error_code missing;
  if (const auto written = last_write_time(file, missing);
      missing || fs::file_time_type::clock::now() - written > long_ago)
    return false;
  for (const auto end = std::chrono::steady_clock::now() + silence; std::chrono::steady_clock::now() < end;) {
    std::this_thread::sleep_for(200ms);
    // The file is opened anew each time, since only that makes NFS look at it again.
    if (const std::string now = text_of(file); now != first) return !now.starts_with(released);
  }
  return false;
}

/// 0 if there is none.
long highest_number(const fs::path& owners) {
  long highest = 0;
  for (const auto& entry : fs::directory_iterator(owners)) {
    highest = std::max(highest, std::strtol(entry.path().filename().c_str(), nullptr, 10));
  }
  return highest;
}

bool overwrite(int file, std::string_view text) {
  return pwrite(file, text.data(), text.size(), 0) == std::ssize(text) && fsync(file) == 0;
}

/// A beat that cannot be written is skipped. If that goes on, another run may take over, which `confirm` then finds.
void keep_beating(const std::stop_token& stop, int file, const std::string& line) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopped;
  for (long count = 0; !stopped.wait_for(lock, stop, beat, [&] { return stop.stop_requested(); }); ++count) {
    overwrite(file, fmt::format("{}{}\n", line, count));
  }
  overwrite(file, released);
  close(file);
}

}  // namespace

FolderLock::FolderLock(const fs::path& folder) : owners_(folder / ".owners") {
  create_directories(owners_);
  const Owner self = Owner::this_process(owners_);
  for (;;) {
    const long highest = highest_number(owners_);
    const fs::path last = owners_ / std::to_string(highest);
    if (highest > 0 && is_alive(last, self)) {
      const Owner owner = Owner::named_in(text_of(last));
      fail("{}: another run is alive in it, as process {} on {}", folder.string(), owner.pid, owner.node);
    }
    number_ = highest + 1;
    const int file = open((owners_ / std::to_string(number_)).c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (file < 0 && errno == EEXIST) continue;
    if (file < 0 || !overwrite(file, self.line())) {
      const std::string cause = std::strerror(errno);
      if (file >= 0) unlink((owners_ / std::to_string(number_)).c_str());
      fail("{}: cannot write it: {}", owners_.string(), cause);
    }
    heartbeat_ = std::jthread(keep_beating, file, self.line());
    confirm();
    std::error_code ignored;
    remove(last, ignored);  // the highest always stays, so that no number is used twice
    return;
  }
}

void FolderLock::confirm() const {
  if (highest_number(owners_) == number_) return;
  fail("{}: another run has taken it over, so this one stops", owners_.parent_path().string());
}

}  // namespace trefoil::detail
