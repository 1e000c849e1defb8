#include "io/block_io.hpp"

#include <zlib.h>

#include "core/collective.hpp"
#include "lattice/rank_grid.hpp"

namespace trefoil::detail {
namespace {

/// An open file, seen as this rank's block of a four-dimensional array, one slice of its slowest index at a time.
/// Every member is collective, and throws on all ranks or on none.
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
  ~SharedFile() {
    if (file_ != MPI_FILE_NULL) MPI_File_close(&file_);
    if (element_ != MPI_DATATYPE_NULL) MPI_Type_free(&element_);
  }

  /// The array starts at `offset`, and has x as its fastest index or, if `reversed`, as its slowest.
  void view(std::uint64_t offset, int element_bytes, bool reversed) {
    if (element_ != MPI_DATATYPE_NULL) MPI_Type_free(&element_);
    MPI_Type_contiguous(element_bytes, MPI_BYTE, &element_);
    MPI_Type_commit(&element_);
    MPI_Datatype block = MPI_DATATYPE_NULL;
    MPI_Type_create_subarray(4, lattice_.extents().data(), lattice_.local_extents().data(), lattice_.origin().data(),
                             reversed ? MPI_ORDER_C : MPI_ORDER_FORTRAN, element_, &block);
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

  void flush_and_close() {
    check("write", MPI_File_sync(file_));
    check("write", MPI_File_close(&file_));
  }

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

/// Adds the stored bytes of one site. Sites can come in any order, since all the checksums commute.
void add_to_checksum(Sums& sums, const Layout& layout, std::uint64_t site, std::string_view bytes) {
  const auto mix = [&](std::uint32_t word, std::uint64_t position) {
    sums[0] ^= std::rotl(word, static_cast<int>(position % 29));
    sums[1] ^= std::rotl(word, static_cast<int>(position % 31));
  };
  if (layout.checksum == ChecksumKind::none) return;
  if (layout.checksum == ChecksumKind::scidac) {
    return mix(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()), site);
  }
  const std::size_t words = bytes.size() / 4;
  for (std::size_t i = 0; i < words; ++i) {
    const auto word = decode<std::uint32_t>(&bytes[4 * i], layout.order);
    if (layout.checksum == ChecksumKind::milc) mix(word, site * words + i);
    if (layout.checksum == ChecksumKind::nersc) sums[0] += word;
  }
}

std::complex<double> decode_value(const Layout& layout, const char* bytes) {
  const auto real = [&](const char* at) {
    return layout.real_bytes == 8 ? decode<double>(at, layout.order) : double{decode<float>(at, layout.order)};
  };
  return {real(bytes), layout.complex ? real(bytes + layout.real_bytes) : 0};
}

std::int64_t site_number(const Coordinates& x, const Coordinates& extents) {
  return x[0] + extents[0] * (x[1] + extents[1] * (x[2] + std::int64_t{extents[2]} * x[3]));
}

std::int64_t global_number(const Lattice& lattice, Coordinates local) {
  for (int mu = 0; mu < 4; ++mu) local[mu] += lattice.origin()[mu];
  return site_number(local, lattice.extents());
}

Sums over_ranks(Sums sums, const Lattice& lattice, const Layout& layout) {
  MPI_Allreduce(MPI_IN_PLACE, sums.data(), 2, MPI_UINT32_T, layout.checksum == ChecksumKind::nersc ? MPI_SUM : MPI_BXOR,
                lattice.communicator().handle());
  return sums;
}

/// Calls `visit(local coordinates, bytes)` for each element of this rank's block of one array.
template <class Visit>
void read_array(SharedFile& file, const Lattice& lattice, std::uint64_t offset, int element_bytes, bool reversed,
                const Visit& visit) {
  Coordinates shape = lattice.local_extents();
  if (reversed) std::reverse(shape.begin(), shape.end());
  const auto elements = static_cast<int>(lattice.local_volume() / shape[3]);
  std::string slice;
  agree(lattice.communicator(), [&] { slice.resize(static_cast<std::size_t>(elements) * element_bytes); });
  file.view(offset, element_bytes, reversed);
  for (std::int64_t slowest = 0; slowest < shape[3]; ++slowest) {
    file.read(slice.data(), elements);
    for (int i = 0; i < elements; ++i) {
      Coordinates x = coordinates_of(slowest * elements + i, shape);
      if (reversed) std::reverse(x.begin(), x.end());
      visit(x, std::string_view(slice).substr(static_cast<std::size_t>(i) * element_bytes, element_bytes));
    }
  }
}

/// The place in Fortran order of entry k in C order.
std::uint64_t transposed(int k, const std::vector<int>& shape) {
  std::uint64_t place = 0;
  for (auto extent = shape.rbegin(); extent != shape.rend(); k /= *extent++) place = place * *extent + k % *extent;
  return place;
}

}  // namespace

Block read_block(const Lattice& lattice, const std::filesystem::path& path, const Layout& layout) {
  const int count = layout.site_values();
  const int value_bytes = layout.value_bytes();
  Block block;
  agree(lattice.communicator(), [&] { block.values.resize(lattice.local_volume() * count); });
  const auto values_at = [&](const Coordinates& x) {
    return &block.values[site_number(x, lattice.local_extents()) * count];
  };
  SharedFile file(lattice, path, MPI_MODE_RDONLY);

  if (layout.fortran_order) {
    for (int k = 0; k < count; ++k) {
      const std::uint64_t offset = layout.offset + transposed(k, layout.site_shape) * lattice.volume() * value_bytes;
      read_array(file, lattice, offset, value_bytes, true, [&](const Coordinates& x, std::string_view bytes) {
        values_at(x)[k] = decode_value(layout, bytes.data());
      });
    }
    return block;
  }

  read_array(file, lattice, layout.offset, layout.site_bytes(), false,
             [&](const Coordinates& x, std::string_view bytes) {
               std::complex<double>* values = values_at(x);
               for (std::size_t at = 0; at < bytes.size(); at += value_bytes)
                 *values++ = decode_value(layout, &bytes[at]);
               add_to_checksum(block.sums, layout, global_number(lattice, x), bytes);
             });
  block.sums = over_ranks(block.sums, lattice, layout);
  return block;
}

Sums checksum_of(const Lattice& lattice, const Layout& layout, std::string_view block) {
  Sums sums{};
  for (std::int64_t n = 0; n < lattice.local_volume(); ++n) {
    add_to_checksum(sums, layout, global_number(lattice, coordinates_of(n, lattice.local_extents())),
                    block.substr(n * layout.site_bytes(), layout.site_bytes()));
  }
  return over_ranks(sums, lattice, layout);
}

void write_blocks(const Lattice& lattice, const std::filesystem::path& path, const FileContents& contents) {
  const Communicator& comm = lattice.communicator();
  std::error_code error;
  const std::filesystem::file_status earlier = std::filesystem::status(path, error);
  on_first_rank(comm, [&] {
    if (exists(earlier) && !is_regular_file(earlier)) fail("cannot write it: it is not a regular file");
  });
  const std::filesystem::path partial = path.string() + ".partial";
  try {
    SharedFile file(lattice, partial, MPI_MODE_CREATE | MPI_MODE_WRONLY);
    file.empty();
    std::uint64_t end = contents.header_bytes;
    for (int array = 0; array < contents.arrays; ++array) {
      const std::span<const std::byte> block = contents.block(array);
      file.view(end, static_cast<int>(block.size() / lattice.local_volume()), false);
      end += block.size() * comm.size();
      const int slices = lattice.local_extents()[3];
      for (std::size_t at = 0; at < block.size(); at += block.size() / slices) {
        file.write(&block[at], static_cast<int>(lattice.local_volume() / slices));
      }
    }
    file.write_text(end, contents.trailer);
    file.write_text(0, contents.header());
    file.flush_and_close();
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
