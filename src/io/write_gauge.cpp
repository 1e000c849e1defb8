#include "core/collective.hpp"
#include "gauge/header_plaquette.hpp"
#include "io/block_io.hpp"
#include "io/openqcd.hpp"
#include "lattice/state.hpp"
#include "trefoil/gauge/observables.hpp"
#include "trefoil/io/gauge_file.hpp"

namespace trefoil {
namespace {

using namespace detail;

Layout layout_for(const Lattice& lattice, const GaugeWriteOptions& options) {
  using enum GaugeFormat;
  const GaugeFormat format = options.format;
  const int precision = options.precision.value_or(format == milc ? 32 : 64);
  if (precision != 32 && precision != 64) fail("the precision {} is not 32 or 64", precision);
  if (format == milc && precision != 32) fail("MILC's format has only the precision 32");
  if (format == openqcd && precision != 64) fail("openQCD's format has only the precision 64");
  if (format == ddalphaamg || format == scidac) fail("the format {} can be read, but not written", format_name(format));
  if (format != ildg && !options.note.empty()) fail("only an ILDG file can hold a note");
  if (options.note.size() > max_note_bytes) fail("the note is longer than {} bytes", max_note_bytes);
  if ((format == nersc || format == milc) && boundary_of(lattice).is_fixed(1)) {
    fail("the format {} cannot tell of the boundary {}; take ildg or openqcd", format_name(format),
         boundary_name(lattice.boundary().kind));
  }
  return {.extents = lattice.extents(),
          .real_bytes = precision / 8,
          .sites = format == openqcd ? SiteOrder::openqcd : SiteOrder::natural,
          .order = format == npy       ? std::endian::native
                   : format == openqcd ? std::endian::little
                                       : std::endian::big,
          .checksum = format == ildg    ? ChecksumKind::scidac
                      : format == nersc ? ChecksumKind::nersc
                      : format == milc  ? ChecksumKind::milc
                                        : ChecksumKind::none,
          .boundary = lattice.boundary()};
}

struct Means {
  double plaquette = 0;
  double link_trace = 0;
};

/// Of the links as a reader will see them.
Means stored_means(const Field& u, const Layout& layout) {
  GaugeField<double> seen(u.lattice(), {.radius = where_needed(u.lattice(), 1)});
  HostValues links = room_for_slices(u);
  std::string bytes;
  for (int t = 0; t < u.lattice().local_extents()[3]; ++t) {
    download_slice(links, u, t);
    agree(u.lattice().communicator(), [&] { layout.encode_values(bytes, links); });
    layout.decode_sites(links, bytes);
    upload_slice(seen, t, links);
  }
  return {header_plaquette(seen), link_trace(seen)};
}

/// Its length does not depend on the checksum.
std::string header_of(const Layout& layout, const GaugeWriteOptions& options, const Means& means) {
  const Coordinates& n = layout.extents;
  std::string header;
  switch (options.format) {
    case GaugeFormat::ildg: return ildg_header(n, *layout.boundary, 8 * layout.real_bytes, options.note);
    case GaugeFormat::npy: return npy_header(n, layout.site_shape, layout.real_bytes);
    case GaugeFormat::nersc:
      header = "BEGIN_HEADER\nHDR_VERSION = 1.0\nDATATYPE = 4D_SU3_GAUGE_3x3\nSTORAGE_FORMAT = 1.0\n";
      for (int mu = 0; mu < 4; ++mu)
        header += fmt::format("DIMENSION_{0} = {1}\nBOUNDARY_{0} = PERIODIC\n", mu + 1, n[mu]);
      return header + fmt::format(
                          "CHECKSUM = {:08x}\nPLAQUETTE = {:.10f}\nLINK_TRACE = {:.10f}\nCREATOR = Trefoil\n"
                          "SEQUENCE_NUMBER = 1\nFLOATING_POINT = IEEE{}BIG\nEND_HEADER\n",
                          layout.sums[0], means.plaquette, means.link_trace, 8 * layout.real_bytes);
    case GaugeFormat::milc:
      for (const int word : {20103, n[0], n[1], n[2], n[3]}) append(header, word, layout.order);
      header += "Thu Jan  1 00:00:00 1970";
      header.resize(88);  // the zeros end in the mark of natural order
      for (const std::uint32_t sum : layout.sums) append(header, sum, layout.order);
      return header;
    default:
      for (const int extent : {n[3], n[0], n[1], n[2]}) append(header, extent, layout.order);
      append(header, 3 * means.plaquette, layout.order);
      return header;
  }
}

void write_links(const std::filesystem::path& path, const Field& u, const GaugeWriteOptions& options) {
  const Call call(u.lattice());
  const Lattice& lattice = u.lattice();
  const Communicator& comm = lattice.communicator();
  Layout layout;
  agree(comm, [&] { layout = layout_for(lattice, options); });
  const bool states_means = options.format == GaugeFormat::nersc || options.format == GaugeFormat::openqcd;
  const Means means = states_means ? stored_means(u, layout) : Means{};
  const auto header = [&] {
    std::string text;
    on_first_rank(comm, [&] { text = header_of(layout, options, means); });
    return from_rank(comm, 0, text);
  };

  HostValues links = room_for_slices(u);
  std::optional<OpenQcdSlices> openqcd;
  if (layout.sites == SiteOrder::openqcd) openqcd.emplace(u);
  std::string bytes;
  const auto slice = [&](int, int t) {
    openqcd ? openqcd->write(t, links) : download_slice(links, u, t);
    agree(comm, [&] { layout.encode_values(bytes, links); });
    add_to_checksum(layout.sums, lattice, layout, t, bytes);
    if (t + 1 == lattice.local_extents()[3]) layout.sums = over_ranks(layout.sums, lattice, layout);
    return std::as_bytes(std::span(bytes));
  };
  const auto trailer = [&] { return options.format == GaugeFormat::ildg ? ildg_trailer(layout.sums) : ""; };
  write_blocks(lattice, path, {header().size(), 1, slice, header, trailer, layout.sites});
}

}  // namespace

template <FieldReal Real>
void write_gauge(const std::filesystem::path& path, const GaugeField<Real>& u, const GaugeWriteOptions& options) {
  naming(path, [&] { write_links(path, u, options); });
}

template void write_gauge(const std::filesystem::path&, const GaugeField<double>&, const GaugeWriteOptions&);
template void write_gauge(const std::filesystem::path&, const GaugeField<float>&, const GaugeWriteOptions&);

}  // namespace trefoil
