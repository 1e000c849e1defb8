#include "trefoil/io/npy.hpp"

#include <fmt/format.h>

#include "core/collective.hpp"
#include "interop/host_array.hpp"
#include "io/block_io.hpp"
#include "lattice/rank_grid.hpp"
#include "lattice/state.hpp"

namespace trefoil {
namespace detail {
namespace {

/// The text of a value in the header's Python dictionary, without its quotes or brackets.
std::string_view entry(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  const std::size_t first = colon == std::string_view::npos ? colon : header.find_first_not_of(' ', colon + 1);
  if (first == std::string_view::npos) fail("the .npy header has no {}", key);
  const bool tuple = header[first] == '(';
  const std::string_view rest = header.substr(tuple ? first + 1 : first);
  return trimmed(rest.substr(0, rest.find_first_of(tuple ? ")" : ",}")));
}

std::vector<int> parse_shape(std::string_view text) {
  std::vector<int> shape;
  while (!text.empty()) {
    if (shape.size() == 64) fail("the array has more than 64 dimensions");
    const std::size_t comma = std::min(text.find(','), text.size());
    shape.push_back(parse_int("an extent of the array", trimmed(text.substr(0, comma))));
    text = trimmed(text.substr(std::min(comma + 1, text.size())));
  }
  return shape;
}

struct NpyHeader {
  std::string dictionary;
  std::size_t end;
};

NpyHeader read_npy_header(InputFile& file) {
  if (file.head(npy_magic.size()) != npy_magic) fail("this is not a .npy file");
  const std::string start = file.read(0, 12);
  const int version = static_cast<unsigned char>(start[6]);
  if (version < 1 || version > 3) fail("version {} of the .npy format is unknown", version);
  const std::size_t length = version == 1 ? decode<std::uint16_t>(&start[8], std::endian::little)
                                          : decode<std::uint32_t>(&start[8], std::endian::little);
  if (length > max_header_bytes) fail("the .npy header is longer than {} bytes", max_header_bytes);
  const std::size_t first = version == 1 ? 10 : 12;
  return {file.read(first, length), first + length};
}

}  // namespace

bool holds_colour_matrices(InputFile& npy_file) {
  const std::vector<int> shape = parse_shape(entry(read_npy_header(npy_file).dictionary, "shape"));
  return shape.size() > 2 && shape.end()[-2] == 3 && shape.back() == 3;
}

Layout parse_npy(InputFile& file, const std::vector<int>& site_shape) {
  const auto [header, end] = read_npy_header(file);
  Layout layout{.format = GaugeFormat::npy, .site_shape = site_shape, .offset = end};
  const std::string_view type = entry(header, "descr");
  const std::string_view kind = type.starts_with('<') || type.starts_with('>') ? type.substr(1) : "";
  if (kind != "c16" && kind != "c8" && kind != "f8" && kind != "f4") {
    fail("the array has the type {}; save it as complex128", excerpt(type));
  }
  layout.order = type.starts_with('<') ? std::endian::little : std::endian::big;
  layout.complex = kind.starts_with('c');
  layout.real_bytes = kind == "c16" || kind == "f8" ? 8 : 4;
  if (entry(header, "fortran_order") == "True") layout.sites = SiteOrder::reversed;

  const std::vector<int> shape = parse_shape(entry(header, "shape"));
  if (shape.size() < 4 || !std::equal(shape.begin() + 4, shape.end(), site_shape.begin(), site_shape.end())) {
    fail("the array has the shape ({}), not (T, Z, Y, X, {})", fmt::join(shape, ", "), fmt::join(site_shape, ", "));
  }
  layout.extents = {shape[3], shape[2], shape[1], shape[0]};
  layout.require_data_bytes(file.size() - layout.offset);
  return layout;
}

std::string npy_header(const Coordinates& extents, const std::vector<int>& site_shape, int real_bytes) {
  std::string text = fmt::format("{{'descr': '{}c{}', 'fortran_order': False, 'shape': ({}, {}), }}",
                                 std::endian::native == std::endian::little ? '<' : '>', 2 * real_bytes,
                                 fmt::join(extents.rbegin(), extents.rend(), ", "), fmt::join(site_shape, ", "));
  constexpr char length = 118;  // puts the data at byte 128
  text.resize(length - 1, ' ');
  return std::string(npy_magic) + std::string{1, 0, length, 0} + text + '\n';
}

}  // namespace detail

using namespace detail;

void read_npy(Field& field, const std::filesystem::path& path) {
  naming(path, [&] {
    const Lattice& lattice = field.lattice();
    Layout layout;
    agree(lattice.communicator(), [&] {
      InputFile file(path);
      layout = parse_npy(file, field.site_shape());
      if (layout.extents == lattice.extents()) return;
      fail("the array is for the lattice {}, not {}; its indices are [t, z, y, x, ...]", to_text(layout.extents),
           to_text(lattice.extents()));
    });
    const Block block = read_block(lattice, field.data(), path, layout);
    block.require_whole();
    copy(field, block.field);
  });
}

void write_npy(const std::filesystem::path& path, const Field& field) {
  const Call call(field.lattice());
  const std::string header = npy_header(field.lattice().extents(), field.site_shape(), 8);
  HostValues values = room_for_slices(field);
  const auto block = [&](int, int t) {
    download_slice(values, field, t);
    return std::as_bytes(std::span(values));
  };
  naming(path, [&] {
    write_blocks(field.lattice(), path, {header.size(), 1, block, [&] { return std::string(header); }});
  });
}

}  // namespace trefoil
