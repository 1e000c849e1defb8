// Preloaded into the command, this makes one machine behave like a cluster on a bad day. The environment says how:
//
//   FAULT_NODE=name       the node has that name, and its file system has no flock
//   FAULT_BYTE=offset     a write to a .partial file fails with ENOSPC if it covers that byte
//   FAULT_UNNOTICED=1     it reports success instead, as a collective write of Open MPI 4.1 does
//   FAULT_LOG=path        the size of each write to a .partial file is added to that one
#include <dlfcn.h>
#include <sys/file.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace {

template <class Function>
Function* original(Function*, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

bool is_partial(int file) {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(file), ignored).extension() == ".partial";
}

bool is_doomed(int file, off_t offset, std::size_t size) {
  if (const char* log = std::getenv("FAULT_LOG"); log != nullptr && is_partial(file))
    std::ofstream(log, std::ios::app) << size << '\n';
  const char* byte = std::getenv("FAULT_BYTE");
  if (byte == nullptr || std::atol(byte) < offset || std::atol(byte) >= offset + static_cast<off_t>(size)) return false;
  return is_partial(file);
}

ssize_t failed_write(std::size_t size) {
  errno = ENOSPC;
  return std::getenv("FAULT_UNNOTICED") != nullptr ? static_cast<ssize_t>(size) : -1;
}

}  // namespace

extern "C" {

ssize_t pwrite(int file, const void* bytes, std::size_t size, off_t offset) {
  return is_doomed(file, offset, size) ? failed_write(size) : original(pwrite, "pwrite")(file, bytes, size, offset);
}

ssize_t pwritev(int file, const iovec* parts, int count, off_t offset) {
  std::size_t size = 0;
  for (int k = 0; k < count; ++k) size += parts[k].iov_len;
  return is_doomed(file, offset, size) ? failed_write(size) : original(pwritev, "pwritev")(file, parts, count, offset);
}

int gethostname(char* name, std::size_t size) noexcept {
  const char* node = std::getenv("FAULT_NODE");
  if (node == nullptr) return original(gethostname, "gethostname")(name, size);
  std::snprintf(name, size, "%s", node);
  return 0;
}

int flock(int file, int operation) noexcept {
  if (std::getenv("FAULT_NODE") == nullptr) return original(flock, "flock")(file, operation);
  errno = 524;
  return -1;
}
}
