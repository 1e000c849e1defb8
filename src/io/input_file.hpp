// Reading the headers of files, which every rank does for itself.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>

#include "core/fail.hpp"

namespace trefoil::detail {

/// The most text that a header or a record of metadata may hold.
inline constexpr std::size_t max_header_bytes = std::size_t{1} << 20;

class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  /// Fails if the file ends before these bytes do.
  std::string read(std::uint64_t offset, std::size_t count);
  /// The first `count` bytes, or the whole file if it is shorter.
  std::string head(std::size_t count) { return read(0, std::min<std::uint64_t>(count, size_)); }

 private:
  std::uint64_t size_;
  std::ifstream stream_;
};

/// Runs `work`, and puts the path in front of any error.
template <class Work>
auto naming(const std::filesystem::path& path, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail("{}: {}", path.string(), error.what());
  }
}

}  // namespace trefoil::detail
