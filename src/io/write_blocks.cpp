// A file gets its name only after it has been read back. MPI's word is not enough: Open MPI 4.1 can report success for
// a write that has failed, and leaves zeros in the file.
#include <fcntl.h>
#include <unistd.h>

#include "exec/region.hpp"
#include "io/block_io.hpp"
#include "io/shared_file.hpp"

namespace trefoil::detail {
namespace {

/// What one rank has handed to MPI.
struct Written {
  struct Array {
    std::uint64_t offset;
    int element_bytes = 0;
    std::uint32_t crc = 0;  ///< of this rank's block
  };

  std::vector<Array> arrays;
  std::string header, trailer;
  std::uint64_t trailer_offset = 0;
};

Written write_contents(SharedFile& file, const Lattice& lattice, const FileContents& contents) {
  file.empty();
  Written written;
  std::uint64_t end = contents.header_bytes;
  const Subarray part(lattice, contents.sites);
  for (int number = 0; number < contents.arrays; ++number) {
    Written::Array array{end};
    std::optional<SlabExchange> exchange;
    for (int slice = 0; slice < part.part[3]; ++slice) {
      const std::span<const std::byte> stored = contents.slice(number, slice);
      array.element_bytes = static_cast<int>(stored.size() / part.slice());
      if (!exchange) exchange.emplace(lattice.communicator(), part, array.element_bytes);
      const auto* bytes = reinterpret_cast<const char*>(stored.data());
      file.write(array.offset + exchange->offset(slice), exchange->gather(bytes), stored.size());
      array.crc = crc_of({bytes, stored.size()}, array.crc);
      end += stored.size() * lattice.communicator().size();
    }
    written.arrays.push_back(array);
  }
  written.trailer_offset = end;
  written.trailer = contents.trailer ? contents.trailer() : "";
  written.header = contents.header();
  file.write_text(end, written.trailer);
  file.write_text(0, written.header);
  file.flush();
  return written;
}

void require_whole(const Lattice& lattice, const std::filesystem::path& path, SiteOrder sites, const Written& written) {
  const auto require = [](bool same) {
    if (!same) fail("cannot write it: what was written does not read back; is the disk full, or the quota used up?");
  };
  on_first_rank(lattice.communicator(), [&] {
    require(file_size(path) == written.trailer_offset + written.trailer.size());
    InputFile file(path);
    require(file.read(0, written.header.size()) == written.header &&
            file.read(written.trailer_offset, written.trailer.size()) == written.trailer);
  });
  SharedFile file(lattice, path, MPI_MODE_RDONLY);
  file.use([&] {
    for (const Written::Array& array : written.arrays) {
      std::uint32_t crc = 0;
      read_array(file, lattice, array.offset, array.element_bytes, sites,
                 [&](int, std::string_view bytes) { crc = crc_of(bytes, crc); });
      agree(lattice.communicator(), [&] { require(crc == array.crc); });
    }
  });
}

}  // namespace

void rename_durably(const std::filesystem::path& from, const std::filesystem::path& to) {
  std::error_code error;
  std::filesystem::rename(from, to, error);
  if (error) fail("cannot write it: {}", error.message());
  // Not every file system can sync a folder, and the file is whole under either name.
  const int folder = open(absolute(to).parent_path().c_str(), O_RDONLY | O_DIRECTORY);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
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
    Written written;
    SharedFile file(lattice, partial, MPI_MODE_CREATE | MPI_MODE_WRONLY);
    file.use([&] { written = write_contents(file, lattice, contents); });
    require_whole(lattice, partial, contents.sites, written);
    on_first_rank(comm, [&] { rename_durably(partial, path); });
  } catch (const Error&) {
    if (comm.rank() == 0) std::filesystem::remove(partial, error);
    throw;
  }
}

}  // namespace trefoil::detail
