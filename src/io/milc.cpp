#include "io/layout.hpp"

namespace trefoil::detail {

Layout parse_milc(InputFile& file, std::endian order) {
  Layout layout{
      .format = GaugeFormat::milc, .offset = 96, .real_bytes = 4, .order = order, .checksum = ChecksumKind::milc};
  const std::string header = file.read(0, layout.offset);
  for (int mu = 0; mu < 4; ++mu) layout.extents[mu] = decode<std::int32_t>(&header[4 + 4 * mu], order);
  if (decode<std::int32_t>(&header[84], order) != 0) {
    fail("this MILC file is a dump in the order of its nodes; only natural order can be read");
  }
  layout.sums = {decode<std::uint32_t>(&header[88], order), decode<std::uint32_t>(&header[92], order)};
  if (layout.sums == Sums{}) layout.checksum = ChecksumKind::none;  // as Chroma writes it
  layout.require_data_bytes(file.size() - layout.offset);
  return layout;
}

}  // namespace trefoil::detail
