#include "io/block_io.hpp"

#include "exec/region.hpp"
#include "io/openqcd.hpp"
#include "io/shared_file.hpp"
#include "lattice/rank_grid.hpp"

namespace trefoil::detail {
namespace {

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

}  // namespace trefoil::detail
