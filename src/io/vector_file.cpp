// docs/files.md gives the format.
#include "trefoil/io/vector_file.hpp"
#include "interop/host_array.hpp"

#include "core/collective.hpp"
#include "io/block_io.hpp"
#include "lattice/rank_grid.hpp"

namespace trefoil {
namespace {

using namespace detail;

constexpr std::string_view magic = "TREFOILV";
constexpr std::uint32_t format_version = 1;
constexpr std::size_t fixed_bytes = 32;

std::size_t header_bytes(int count) { return fixed_bytes + sizeof(Sums) * count; }

Layout vector_layout(const Lattice& lattice) {
  return {.extents = lattice.extents(),
          .site_shape = {4, 3},
          .real_bytes = 4,
          .order = std::endian::little,
          .checksum = ChecksumKind::scidac};
}

/// The checksums of the vectors.
std::vector<Sums> parse_header(InputFile& file, const Layout& layout) {
  if (file.head(magic.size()) != magic) fail("this is not a file of vectors");
  std::string header = file.read(0, fixed_bytes);
  const auto word = [&](int k) { return decode<std::uint32_t>(&header[magic.size() + 4UL * k], std::endian::little); };
  if (word(0) != format_version) fail("it has the format version {}; this build reads {}", word(0), format_version);
  Coordinates extents{};
  for (int mu = 0; mu < 4; ++mu) extents[mu] = static_cast<int>(word(2 + mu));
  if (extents != layout.extents) {
    fail("the vectors are for the lattice {}, not {}", to_text(extents), to_text(layout.extents));
  }
  if (word(1) < 1 || word(1) > max_batch) fail("it states {} vectors, not 1 to {}", word(1), max_batch);
  const auto count = static_cast<int>(word(1));
  const std::uint64_t size = header_bytes(count) + product(extents) * count * layout.site_bytes();
  if (file.size() != size) fail("it has {} bytes, but {} vectors need {}", file.size(), count, size);
  header = file.read(0, header_bytes(count));
  std::vector<Sums> sums(count);
  for (int i = 0; i < count; ++i) sums[i] = {word(6 + 2 * i), word(7 + 2 * i)};
  return sums;
}

}  // namespace

void write_vectors(const std::filesystem::path& path, const SpinorField<float>& vectors) {
  if (vectors.flavours() != 1) fail("write_vectors: it takes spinors of one flavour, not a doublet");
  const Lattice& lattice = vectors.lattice();
  std::string header(magic);
  append(header, format_version);
  append(header, vectors.batch());
  for (const int extent : lattice.extents()) append(header, extent);
  const Layout layout = vector_layout(lattice);
  const int slices = lattice.local_extents()[3];
  HostValues values = room_for_slices(vectors.member(0));
  std::string slice;
  Sums sums{};
  const auto next_block = [&](int i, int t) {
    download_slice(values, vectors.member(i), t);
    agree(lattice.communicator(), [&] { layout.encode_values(slice, values); });
    add_to_checksum(sums, lattice, layout, t, slice);
    if (t + 1 == slices) {
      for (const std::uint32_t sum : over_ranks(std::exchange(sums, {}), lattice, layout)) append(header, sum);
    }
    return std::as_bytes(std::span(slice));
  };
  naming(path, [&] {
    write_blocks(lattice, path, {header_bytes(vectors.batch()), vectors.batch(), next_block, [&] { return header; }});
  });
}

SpinorField<float> read_vectors(const Lattice& lattice, const std::filesystem::path& path) {
  return naming(path, [&] {
    Layout layout = vector_layout(lattice);
    std::vector<Sums> sums;
    agree(lattice.communicator(), [&] {
      InputFile file(path);
      sums = parse_header(file, layout);
    });
    SpinorField<float> vectors(lattice, {.batch = static_cast<int>(sums.size())});
    for (int i = 0; i < vectors.batch(); ++i) {
      layout.offset = header_bytes(vectors.batch()) + lattice.volume() * i * layout.site_bytes();
      const Block block = read_block(lattice, {vectors.data().format, 1}, path, layout);
      if (block.sums != sums[i]) fail("the checksum of vector {} is wrong", i);
      block.require_whole();
      SpinorField<float> member = vectors.member(i);
      copy(member, block.field);
    }
    return vectors;
  });
}

}  // namespace trefoil
