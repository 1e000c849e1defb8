#include "io/block_io.hpp"

#include "core/collective.hpp"
#include "core/region.hpp"
#include "io/openqcd.hpp"
#include "lattice/rank_grid.hpp"

namespace trefoil::detail {
namespace {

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
    file.read(slice.data(), array.slice());
    visit(slowest, std::string_view(slice));
  }
}

/// The place in Fortran order of entry k in C order.
std::uint64_t transposed(int k, const std::vector<int>& shape) {
  std::uint64_t place = 0;
  for (auto extent = shape.rbegin(); extent != shape.rend(); k /= *extent++) place = place * *extent + k % *extent;
  return place;
}

/// No slice is complete before the end of such a file, so the whole block is held.
HostValues read_reversed(SharedFile& file, const Field& field, const Layout& layout) {
  const Lattice& lattice = field.lattice();
  HostValues values = room_for_slices(field, lattice.local_extents()[3]);
  const int count = layout.site_values();
  const int size = layout.value_bytes();
  for (int k = 0; k < count; ++k) {
    const std::uint64_t offset = layout.offset + transposed(k, layout.site_shape) * lattice.volume() * size;
    std::int64_t n = 0;
    read_array(file, lattice, offset, size, layout.sites, [&](int, std::string_view bytes) {
      for (std::size_t at = 0; at < bytes.size(); at += size) {
        const Coordinates x = stored_site(lattice, layout.sites, n++);
        values[site_number(x, lattice.local_extents()) * count + k] = layout.decode_value(&bytes[at]);
      }
    });
  }
  return values;
}

void write_contents(SharedFile& file, const Lattice& lattice, const FileContents& contents) {
  file.empty();
  std::uint64_t end = contents.header_bytes;
  const Subarray part(lattice, contents.sites);
  for (int array = 0; array < contents.arrays; ++array) {
    std::size_t bytes = 0;
    for (int slice = 0; slice < part.part[3]; ++slice) {
      const std::span<const std::byte> stored = contents.slice(array, slice);
      if (slice == 0) file.view(end, static_cast<int>(stored.size() / part.slice()), part);
      file.write(stored.data(), part.slice());
      bytes += stored.size();
    }
    end += bytes * lattice.communicator().size();
  }
  file.write_text(end, contents.trailer ? contents.trailer() : "");
  file.write_text(0, contents.header());
  file.flush();
}

}  // namespace

Coordinates stored_site(const Lattice& lattice, SiteOrder order, std::int64_t n) {
  const Coordinates i = coordinates_of(n, Subarray::arranged(lattice.local_extents(), order));
  if (order == SiteOrder::openqcd) return {i[2], i[1], 2 * i[0] + (1 + i[1] + i[2] + i[3]) % 2, i[3]};
  return Subarray::arranged(i, order);
}

Block read_block(const Lattice& lattice, const Shape& shape, const std::filesystem::path& path, const Layout& layout) {
  const Region region("io::read");
  Block block{Field(make_storage(lattice, shape, Lifetime::own))};
  SharedFile file(lattice, path, MPI_MODE_RDONLY);
  const auto keep = [&](int t, std::span<const std::complex<double>> values) {
    try {
      if (block.refusal.empty()) upload_slice(block.field, t, values);
    } catch (const Error& error) {
      block.refusal = error.what();
    }
  };
  if (layout.sites == SiteOrder::reversed) {
    file.use([&] { block.field.upload(read_reversed(file, block.field, layout)); });
    return block;
  }

  file.use([&] {
    HostValues values = room_for_slices(block.field);
    std::optional<OpenQcdSlices> openqcd;
    if (layout.sites == SiteOrder::openqcd) openqcd.emplace(block.field);
    const int element_bytes = (openqcd ? 2 : 1) * layout.site_bytes();
    read_array(file, lattice, layout.offset, element_bytes, layout.sites, [&](int t, std::string_view bytes) {
      add_to_checksum(block.sums, lattice, layout, t, bytes);
      layout.decode_sites(values, bytes);
      openqcd ? openqcd->read(t, values, keep) : keep(t, values);
    });
  });
  block.sums = over_ranks(block.sums, lattice, layout);
  return block;
}

void write_blocks(const Lattice& lattice, const std::filesystem::path& path, const FileContents& contents) {
  const Region region("io::write");
  const Communicator& comm = lattice.communicator();
  std::error_code error;
  const std::filesystem::file_status earlier = std::filesystem::status(path, error);
  on_first_rank(comm, [&] {
    if (exists(earlier) && !is_regular_file(earlier)) fail("cannot write it: it is not a regular file");
  });
  const std::filesystem::path partial = path.string() + ".partial";
  try {
    SharedFile file(lattice, partial, MPI_MODE_CREATE | MPI_MODE_WRONLY);
    file.use([&] { write_contents(file, lattice, contents); });
    on_first_rank(comm, [&] {
      std::filesystem::rename(partial, path, error);
      if (error) fail("cannot write it: {}", error.message());
    });
  } catch (const Error&) {
    if (comm.rank() == 0) std::filesystem::remove(partial, error);
    throw;
  }
}

}  // namespace trefoil::detail
