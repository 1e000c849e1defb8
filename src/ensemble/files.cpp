#include "ensemble/files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <utility>

#include "core/fail.hpp"
#include "io/block_io.hpp"
#include "io/input_file.hpp"
#include "io/layout.hpp"

namespace trefoil::detail {

OutputFile::OutputFile(std::filesystem::path path, const char* mode)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), mode), std::fclose) {
  check(file_ != nullptr);
}

void OutputFile::check(bool good) const {
  if (!good) fail("{}: cannot write it: {}", path_.string(), std::strerror(errno));
}

void OutputFile::write(std::string_view text) {
  check(std::fwrite(text.data(), 1, text.size(), file_.get()) == text.size() && std::fflush(file_.get()) == 0);
}

void OutputFile::sync() { check(fsync(fileno(file_.get())) == 0); }

void replace_file(const std::filesystem::path& path, std::string_view text) {
  const std::filesystem::path partial = path.string() + ".partial";
  OutputFile file(partial, "w");
  file.write(text);
  file.sync();
  naming(path, [&] { rename_durably(partial, path); });
}

bool same_links(const std::filesystem::path& a, const std::filesystem::path& b) try {
  InputFile first(a);
  InputFile second(b);
  const Layout one = parse_lime(first, {});
  const Layout other = parse_lime(second, {});
  if (one.extents != other.extents || one.site_bytes() != other.site_bytes()) return false;
  const std::uint64_t row = static_cast<std::uint64_t>(one.extents[0]) * one.extents[1] * one.site_bytes();
  for (std::uint64_t at = 0; at < row * one.extents[2] * one.extents[3]; at += row) {
    if (first.read(one.offset + at, row) != second.read(other.offset + at, row)) return false;
  }
  return true;
} catch (const Error&) {
  return false;
}

std::filesystem::path new_aside_folder(const std::filesystem::path& folder) {
  for (int number = 1;; ++number) {
    std::filesystem::path aside = folder / "aside" / fmt::format("{:03}", number);
    if (create_directories(aside)) return aside;
  }
}

std::filesystem::path set_aside(const std::filesystem::path& path) {
  std::filesystem::path moved = new_aside_folder(path.parent_path()) / path.filename();
  rename(path, moved);
  return moved;
}

}  // namespace trefoil::detail
