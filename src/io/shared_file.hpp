// A file that all ranks read or write together, through MPI-IO.
#pragma once

#include "core/collective.hpp"
#include "io/layout.hpp"

namespace trefoil::detail {

/// A rank's part of a file's array, with the fastest index first.
struct Subarray {
  Subarray(const Lattice& lattice, SiteOrder order)
      : whole(arranged(lattice.extents(), order)),
        part(arranged(lattice.local_extents(), order)),
        start(arranged(lattice.origin(), order)) {}

  static Coordinates arranged(const Coordinates& x, SiteOrder order) {
    if (order == SiteOrder::openqcd) return {x[2] / 2, x[1], x[0], x[3]};
    return order == SiteOrder::reversed ? Coordinates{x[3], x[2], x[1], x[0]} : x;
  }

  [[nodiscard]] int slice() const { return part[0] * part[1] * part[2]; }

  Coordinates whole, part, start;
};

/// An open file, seen as this rank's block of a four-dimensional array, one slice of its slowest index at a time.
/// Every member is collective, and throws on all ranks or on none.
class SharedFile {
 public:
  SharedFile(const Lattice& lattice, const std::filesystem::path& path, int mode) : lattice_(lattice) {
    std::string name = path.string();
#ifdef ROMIO_VERSION
    if (name.find(':') != std::string::npos) name.insert(0, "ufs:");  // ROMIO reads "a:b" as b on the file system a
#endif
    // ROMIO's collective buffering returns on some ranks only if one meets an error, and the others wait for ever.
    // Its data sieving would have each rank lock and rewrite its neighbours' parts.
    MPI_Info hints = MPI_INFO_NULL;
    MPI_Info_create(&hints);
    for (const char* key : {"romio_cb_read", "romio_cb_write", "romio_ds_write"}) MPI_Info_set(hints, key, "disable");
    const int code = MPI_File_open(lattice.communicator().handle(), name.c_str(), mode, hints, &file_);
    MPI_Info_free(&hints);
    check("open", code);
  }
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;
  ~SharedFile() {
    if (element_ != MPI_DATATYPE_NULL) MPI_Type_free(&element_);
  }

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

  /// The array starts at `offset`.
  void view(std::uint64_t offset, int element_bytes, const Subarray& array) {
    if (element_ != MPI_DATATYPE_NULL) MPI_Type_free(&element_);
    MPI_Type_contiguous(element_bytes, MPI_BYTE, &element_);
    MPI_Type_commit(&element_);
    MPI_Datatype block = MPI_DATATYPE_NULL;
    MPI_Type_create_subarray(4, array.whole.data(), array.part.data(), array.start.data(), MPI_ORDER_FORTRAN, element_,
                             &block);
    MPI_Type_commit(&block);
    const int code =
        MPI_File_set_view(file_, static_cast<MPI_Offset>(offset), element_, block, "native", MPI_INFO_NULL);
    MPI_Type_free(&block);
    check("seek in", code);
  }

  void read(char* to, int elements) {
    MPI_Status status;
    check("read", MPI_File_read_all(file_, to, elements, element_, &status), &status, element_, elements);
  }

  void write(const std::byte* from, int elements) {
    MPI_Status status;
    check("write", MPI_File_write_all(file_, from, elements, element_, &status), &status, element_, elements);
  }

  void empty() { check("write", MPI_File_set_size(file_, 0)); }

  /// By the first rank.
  void write_text(std::uint64_t offset, std::string_view text) {
    check("seek in", MPI_File_set_view(file_, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL));
    const int bytes = lattice_.communicator().rank() == 0 ? static_cast<int>(text.size()) : 0;
    MPI_Status status;
    check("write", MPI_File_write_at(file_, static_cast<MPI_Offset>(offset), text.data(), bytes, MPI_BYTE, &status),
          &status, MPI_BYTE, bytes);
  }

  void flush() { check("write", MPI_File_sync(file_)); }

 private:
  void check(const char* verb, int code, const MPI_Status* status = nullptr, MPI_Datatype type = MPI_BYTE,
             int expected = 0) const {
    agree(lattice_.communicator(), [&] {
      int count = 0;
      if (code == MPI_SUCCESS && expected > 0) MPI_Get_count(status, type, &count);
      if (code == MPI_SUCCESS && count == expected) return;
      std::array<char, MPI_MAX_ERROR_STRING> text{};
      int kind = MPI_ERR_IO;
      if (code != MPI_SUCCESS) MPI_Error_class(code, &kind);
      MPI_Error_string(kind, text.data(), &count);
      fail("cannot {} it: {}", verb, trimmed(text.data()));
    });
  }

  const Lattice& lattice_;
  MPI_File file_ = MPI_FILE_NULL;
  MPI_Datatype element_ = MPI_DATATYPE_NULL;
};

/// Calls `visit(t, bytes)` for each slice of this rank's block of one array.
template <class Visit>
void read_array(SharedFile& file, const Lattice& lattice, std::uint64_t offset, int element_bytes, SiteOrder order,
                const Visit& visit) {
  const Subarray array(lattice, order);
  std::string slice;
  agree(lattice.communicator(), [&] { slice.resize(static_cast<std::size_t>(array.slice()) * element_bytes); });
  file.view(offset, element_bytes, array);
  for (int slowest = 0; slowest < array.part[3]; ++slowest) {
    std::fill(slice.begin(), slice.end(), '\0');  // a read that fails unnoticed must not leave the slice before
    file.read(slice.data(), array.slice());
    visit(slowest, std::string_view(slice));
  }
}

}  // namespace trefoil::detail
