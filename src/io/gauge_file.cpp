#include "trefoil/io/gauge_file.hpp"

#include "algebra/su3.hpp"
#include "core/collective.hpp"
#include "io/block_io.hpp"
#include "lattice/rank_grid.hpp"
#include "trefoil/gauge/observables.hpp"

namespace trefoil {
namespace {

using namespace detail;
using Values = std::vector<std::complex<double>>;

Layout recognise(InputFile& file, const std::optional<Coordinates>& extents) {
  const std::string head = file.head(12);
  if (head.starts_with("BEGIN_HEADER")) return parse_nersc(file);
  if (head.starts_with(npy_magic)) return parse_npy(file, {4, 3, 3});
  if (head.starts_with("\x1f\x8b")) fail("the file is compressed with gzip; unpack it first");
  const std::string word = file.read(0, 4);
  if (decode<std::uint32_t>(word.data(), std::endian::big) == lime_magic) return parse_lime(file, extents);
  for (const std::endian order : {std::endian::big, std::endian::little}) {
    const auto magic = decode<std::uint32_t>(word.data(), order);
    if (magic == 20103) return parse_milc(file, order);
    if (magic == 59354) fail("this is MILC's old format (magic number 59354), which cannot be read");
  }
  fail("the format is not recognised: it is not NERSC, ILDG, SciDAC, MILC or .npy");
}

Layout read_header(const Communicator& comm, const std::filesystem::path& path,
                   const std::optional<Coordinates>& extents) {
  Layout layout;
  agree(comm, [&] {
    InputFile file(path);
    layout = recognise(file, extents);
    if (extents && layout.extents != *extents) {
      fail("the file has the extents {}, not {}", to_text(layout.extents), to_text(*extents));
    }
  });
  return layout;
}

GaugeFileHeader summary(const Layout& layout) {
  return {layout.format, layout.extents, 8 * layout.real_bytes, layout.note};
}

Values with_third_rows(const Values& two_rows) {
  Values links;
  links.reserve(two_rows.size() / 2 * 3);
  for (auto link = two_rows.begin(); link != two_rows.end(); link += 6) {
    links.insert(links.end(), link, link + 6);
    const auto entry = [&](int i, int j) { return Complex<double>{link[3 * i + j].real(), link[3 * i + j].imag()}; };
    for (const Complex<double>& z : third_row(tabulate<double, 2, 3>(entry)).entries) links.emplace_back(z.re, z.im);
  }
  return links;
}

/// Where the header does not say, the byte order is the one that satisfies the checksum.
Block read_in_best_order(const Lattice& lattice, const std::filesystem::path& path, Layout layout) {
  Block block = read_block(lattice, path, layout);
  if (block.sums == layout.sums || !layout.order_is_a_guess) return block;
  layout.order = std::endian::little;
  Block swapped = read_block(lattice, path, layout);
  return swapped.sums == layout.sums ? std::move(swapped) : std::move(block);
}

std::string checksum_text(ChecksumKind kind, const Sums& sums) {
  return kind == ChecksumKind::nersc ? fmt::format("{:08x}", sums[0]) : fmt::format("{:08x} {:08x}", sums[0], sums[1]);
}

}  // namespace

GaugeFileHeader inspect_gauge_file(const Communicator& comm, const std::filesystem::path& path,
                                   const std::optional<Coordinates>& extents) {
  return naming(path, [&] { return summary(read_header(comm, path, extents)); });
}

template <FieldReal Real>
GaugeFileReport read_gauge(GaugeField<Real>& u, const std::filesystem::path& path, const ReadOptions& options) {
  return naming(path, [&] {
    const Lattice& lattice = u.lattice();
    const Layout layout = read_header(lattice.communicator(), path, lattice.extents());
    GaugeFileReport report{summary(layout), layout.checksum == ChecksumKind::none ? Checksum::none : Checksum::good};
    const auto mismatch = [&](const std::string& what) {
      if (!options.ignore_checksum) fail("{} (--ignore-checksum reads it anyway)", what);
      report.checksum = Checksum::wrong;
    };

    Block block = read_in_best_order(lattice, path, layout);
    if (block.sums != layout.sums) {
      mismatch(fmt::format("wrong checksum: the file states {}, but its data give {}",
                           checksum_text(layout.checksum, layout.sums), checksum_text(layout.checksum, block.sums)));
    }
    if (layout.site_shape[1] == 2) agree(lattice.communicator(), [&] { block.values = with_third_rows(block.values); });
    if (!layout.plaquette) {
      u.upload(block.values);
      return report;
    }

    GaugeField<double> links(lattice);  // u stays as it is until the last check has passed
    links.upload(block.values);
    if (const double actual = plaquette(links);
        !(std::abs(actual - layout.plaquette->value) <= layout.plaquette->tolerance)) {
      mismatch(fmt::format("wrong plaquette: the header states {}, but the links give {:.10f}", layout.plaquette->value,
                           actual));
    }
    copy(u, links);
    return report;
  });
}

template GaugeFileReport read_gauge(GaugeField<double>&, const std::filesystem::path&, const ReadOptions&);
template GaugeFileReport read_gauge(GaugeField<float>&, const std::filesystem::path&, const ReadOptions&);

}  // namespace trefoil
