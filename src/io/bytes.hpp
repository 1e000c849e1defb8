// Reading the headers of files, which every rank does for itself.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include "core/fail.hpp"

namespace trefoil::detail {

/// The most text that a header or a record of metadata may hold.
inline constexpr std::size_t max_header_bytes = std::size_t{1} << 20;

template <class T>
T decode(const char* bytes, std::endian order) {
  std::array<char, sizeof(T)> raw{};
  std::copy_n(bytes, sizeof(T), raw.begin());
  if (order != std::endian::native) std::reverse(raw.begin(), raw.end());
  return std::bit_cast<T>(raw);
}

template <class T>
void append(std::string& bytes, T value, std::endian order = std::endian::little) {
  const auto raw = std::bit_cast<std::array<char, sizeof(T)>>(value);
  bytes.append(decode<std::array<char, sizeof(T)>>(raw.data(), order).data(), sizeof(T));
}

class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  /// Fails if the file ends before these bytes do.
  std::string read(std::uint64_t offset, std::size_t count);
  /// The first `count` bytes, or the whole file if it is shorter.
  std::string head(std::size_t count) { return read(0, std::min<std::uint64_t>(count, size_)); }
  /// For text, from that byte on.
  std::istream& stream(int offset) { return stream_.seekg(offset); }

 private:
  std::uint64_t size_;
  std::ifstream stream_;
};

/// Without white space, NULs and quotes at either end.
std::string_view trimmed(std::string_view text);

/// A file's text, shortened and in printable characters, for a message.
std::string excerpt(std::string_view text);

/// As the content of an XML element, and back. Control characters, which XML cannot hold, are refused.
std::string xml_escaped(std::string_view text);
std::string xml_unescaped(std::string_view text);

/// The whole of `text` as a finite number. `name` says what it is in the message.
int parse_int(std::string_view name, std::string_view text);
double parse_real(std::string_view name, std::string_view text);
std::uint32_t parse_hex(std::string_view name, std::string_view text);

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
