#include "cli/hmc/files.hpp"

#include <sys/file.h>
#include <unistd.h>

#include <cstring>

#include "core/fail.hpp"

namespace trefoil::cli {

OutputFile::OutputFile(std::filesystem::path path, const char* mode)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), mode), std::fclose) {
  check(file_ != nullptr);
}

void OutputFile::check(bool good) const {
  if (!good) detail::fail("{}: cannot write it: {}", path_.string(), std::strerror(errno));
}

void OutputFile::write(std::string_view text) {
  check(std::fwrite(text.data(), 1, text.size(), file_.get()) == text.size() && std::fflush(file_.get()) == 0);
}

void OutputFile::sync() { check(fsync(fileno(file_.get())) == 0); }

bool OutputFile::lock() {
  if (flock(fileno(file_.get()), LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) detail::fail("{}: cannot lock it: {}", path_.string(), std::strerror(errno));
  return false;
}

void replace_file(const std::filesystem::path& path, std::string_view text) {
  const std::filesystem::path partial = path.string() + ".partial";
  OutputFile file(partial, "w");
  file.write(text);
  file.sync();
  std::filesystem::rename(partial, path);
}

}  // namespace trefoil::cli
