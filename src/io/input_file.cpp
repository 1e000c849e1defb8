#include "io/input_file.hpp"

#include <cerrno>
#include <system_error>

namespace trefoil::detail {
namespace {

std::uint64_t size_of(const std::filesystem::path& path) {
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(path, error);
  if (error) fail("cannot read it: {}", error.message());
  if (size == 0) fail("the file is empty");
  return size;
}

}  // namespace

InputFile::InputFile(const std::filesystem::path& path) : size_(size_of(path)), stream_(path, std::ios::binary) {
  if (!stream_) fail("cannot read it: {}", std::generic_category().message(errno));
}

std::string InputFile::read(std::uint64_t offset, std::size_t count) {
  if (offset > size_ || count > size_ - offset) {
    fail("the file is cut short: it ends in a header, after {} bytes", size_);
  }
  std::string bytes(count, '\0');
  stream_.seekg(static_cast<std::streamoff>(offset));
  if (!stream_.read(bytes.data(), static_cast<std::streamsize>(count))) fail("reading failed at byte {}", offset);
  return bytes;
}

}  // namespace trefoil::detail
