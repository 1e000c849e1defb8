// The small files of a run, which the first rank alone handles.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace trefoil::cli {

/// Errors name the path and the cause.
class OutputFile {
 public:
  /// Takes a mode of `fopen`.
  OutputFile(std::filesystem::path path, const char* mode);

  /// Hands the text to the system.
  void write(std::string_view text);
  /// Waits until all is on the disk.
  void sync();
  /// Until the file is closed or the process dies. False if another process holds it.
  bool lock();

 private:
  void check(bool good) const;

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

/// Through a temporary name, so that a failure leaves the earlier file whole.
void replace_file(const std::filesystem::path& path, std::string_view text);

}  // namespace trefoil::cli
