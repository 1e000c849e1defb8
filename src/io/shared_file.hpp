// A file that all ranks read or write together, through MPI-IO.
#pragma once

#include "core/collective.hpp"
#include "io/slab_exchange.hpp"

namespace trefoil::detail {

/// An open file. Every member is collective, and throws on all ranks or on none. It uses none of MPI's collective reads
/// and writes, since ROMIO's return on some ranks only if one meets an error, and the others wait for ever.
class SharedFile {
 public:
  SharedFile(const Lattice& lattice, const std::filesystem::path& path, int mode) : lattice_(lattice) {
    std::string name = path.string();
#ifdef ROMIO_VERSION
    if (name.find(':') != std::string::npos) name.insert(0, "ufs:");  // ROMIO reads "a:b" as b on the file system a
#endif
    check("open", MPI_File_open(lattice.communicator().handle(), name.c_str(), mode, MPI_INFO_NULL, &file_));
  }
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;
  ~SharedFile() = default;

  /// Runs `work` and closes the file. Closing waits for all ranks, so it is left out after an exception of this one
  /// alone.
  void use(const std::function<void()>& work) {
    try {
      work();
    } catch (const Error&) {
      MPI_File_close(&file_);
      throw;
    }
    check("close", MPI_File_close(&file_));
  }

  /// Each rank gives its own offset and size.
  void read(std::uint64_t offset, char* to, std::size_t bytes) {
    in_parts("read", bytes, [&](std::size_t done, int count, MPI_Status* status) {
      return MPI_File_read_at(file_, static_cast<MPI_Offset>(offset + done), to + done, count, MPI_BYTE, status);
    });
  }

  void write(std::uint64_t offset, const char* from, std::size_t bytes) {
    in_parts("write", bytes, [&](std::size_t done, int count, MPI_Status* status) {
      return MPI_File_write_at(file_, static_cast<MPI_Offset>(offset + done), from + done, count, MPI_BYTE, status);
    });
  }

  void empty() { check("write", MPI_File_set_size(file_, 0)); }

  /// By the first rank.
  void write_text(std::uint64_t offset, std::string_view text) {
    write(offset, text.data(), lattice_.communicator().rank() == 0 ? text.size() : 0);
  }

  void flush() { check("write", MPI_File_sync(file_)); }

 private:
  template <class Move>
  void in_parts(const char* verb, std::size_t bytes, const Move& move) const {
    constexpr std::size_t largest = std::size_t{1} << 30;  // MPI counts are ints
    int code = MPI_SUCCESS;
    for (std::size_t done = 0; done < bytes && code == MPI_SUCCESS; done += largest) {
      const auto count = static_cast<int>(std::min(largest, bytes - done));
      MPI_Status status;
      int moved = 0;
      code = move(done, count, &status);
      if (code == MPI_SUCCESS) MPI_Get_count(&status, MPI_BYTE, &moved);
      if (code == MPI_SUCCESS && moved != count) code = MPI_ERR_IO;
    }
    check(verb, code);
  }

  void check(const char* verb, int code) const {
    agree(lattice_.communicator(), [&] {
      if (code == MPI_SUCCESS) return;
      std::array<char, MPI_MAX_ERROR_STRING> text{};
      int kind = MPI_ERR_IO;
      int length = 0;
      MPI_Error_class(code, &kind);
      MPI_Error_string(kind, text.data(), &length);
      fail("cannot {} it: {}", verb, trimmed(text.data()));
    });
  }

  const Lattice& lattice_;
  MPI_File file_ = MPI_FILE_NULL;
};

/// Calls `visit(t, bytes)` for each slice of this rank's block of one array.
template <class Visit>
void read_array(SharedFile& file, const Lattice& lattice, std::uint64_t offset, int element_bytes, SiteOrder order,
                const Visit& visit) {
  const Subarray array(lattice, order);
  SlabExchange exchange(lattice.communicator(), array, element_bytes);
  std::string piece;
  agree(lattice.communicator(), [&] { piece.resize(exchange.bytes()); });
  for (int slowest = 0; slowest < array.part[3]; ++slowest) {
    std::fill(piece.begin(), piece.end(), '\0');  // a read that fails unnoticed must not leave the slice before
    file.read(offset + exchange.offset(slowest), piece.data(), piece.size());
    visit(slowest, std::string_view(exchange.scatter(piece.data()), piece.size()));
  }
}

}  // namespace trefoil::detail
