// The small files of a run, which the first rank alone handles.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace trefoil::detail {

inline constexpr const char* raised_thermalisation_file = "thermalisation";

/// Errors name the path and the cause.
class OutputFile {
 public:
  /// Takes a mode of `fopen`.
  OutputFile(std::filesystem::path path, const char* mode);

  /// Hands the text to the system.
  void write(std::string_view text);
  /// Waits until all is on the disk.
  void sync();

 private:
  void check(bool good) const;

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

/// Through a temporary name, so that a failure leaves the earlier file whole.
void replace_file(const std::filesystem::path& path, std::string_view text);

/// Whether two ILDG files hold the same links, bit for bit. False if one is damaged.
bool same_links(const std::filesystem::path& a, const std::filesystem::path& b);

/// Makes the first of aside/001, aside/002, ... that the run's folder does not have yet.
std::filesystem::path new_aside_folder(const std::filesystem::path& folder);

/// Moves a file into such a folder, and returns its new path.
std::filesystem::path set_aside(const std::filesystem::path& path);

}  // namespace trefoil::detail
