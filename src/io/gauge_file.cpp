#include "trefoil/io/gauge_file.hpp"

#include "core/collective.hpp"
#include "gauge/header_plaquette.hpp"
#include "io/block_io.hpp"
#include "io/recognise.hpp"
#include "lattice/rank_grid.hpp"

namespace trefoil {
namespace {

using namespace detail;

std::vector<Layout> read_header(const Communicator& comm, const std::filesystem::path& path,
                                const std::optional<Coordinates>& extents, const GaugeReadOptions& options) {
  std::vector<Layout> layouts;
  agree(comm, [&] {
    InputFile file(path);
    layouts = recognise(file, extents);
    const GaugeFormat found = layouts[0].format;
    std::erase_if(layouts, [&](const Layout& layout) { return options.format && layout.format != options.format; });
    if (layouts.empty()) fail("its format is {}, not {}", format_name(found), format_name(*options.format));
    const Coordinates stated = layouts[0].extents;
    std::erase_if(layouts, [&](const Layout& layout) { return extents && layout.extents != *extents; });
    if (layouts.empty()) fail("the file has the extents {}, not {}", to_text(stated), to_text(*extents));
  });
  return layouts;
}

constexpr const char* other_boundary =
    ". A file of openQCD may also have another boundary than was asked for, or other SF angles";

bool matches(const Stated& stated, double value) { return std::abs(value - stated.value) <= stated.tolerance; }

/// Links on which a header's plaquette can be checked.
Shape full_links(const Lattice& lattice) {
  return {{Item::link18, Precision::f64}, 4, Parity::both, where_needed(lattice, 1)};
}

double plaquette_of(const Block& block) {
  block.require_whole();
  return header_plaquette(GaugeField<double>(block.field.data()));
}

/// Of several layouts, the one that gives the plaquette in the header.
template <class LatticeFor>
Layout decide(const std::vector<Layout>& layouts, const std::filesystem::path& path, const LatticeFor& lattice_for) {
  if (layouts.size() == 1) return layouts[0];
  std::vector<Layout> matching;
  for (const Layout& layout : layouts) {
    const Lattice lattice = lattice_for(layout.extents);
    const double actual = plaquette_of(read_block(lattice, full_links(lattice), path, layout));
    if (layout.plaquette && matches(*layout.plaquette, actual)) matching.push_back(layout);
  }
  if (matching.size() == 1) return matching[0];
  fail("the plaquette in its header fits {}, so the format must be given (--gauge-format, or the option format){}",
       matching.empty() ? "neither openQCD's order nor DDalphaAMG's" : "both openQCD's order and DDalphaAMG's",
       matching.empty() ? other_boundary : "");
}

GaugeFileHeader summary(const Layout& layout) {
  return {layout.format, layout.extents, 8 * layout.real_bytes, layout.note, layout.boundary};
}

/// Where the header does not say, the byte order is the one that satisfies the checksum. One block is held at a time.
Block read_in_best_order(const Lattice& lattice, const Shape& shape, const std::filesystem::path& path,
                         const Layout& layout) {
  if (Block block = read_block(lattice, shape, path, layout); block.sums == layout.sums || !layout.order_is_a_guess)
    return block;
  Layout swapped = layout;
  swapped.order = std::endian::little;
  if (Block block = read_block(lattice, shape, path, swapped); block.sums == layout.sums) return block;
  return read_block(lattice, shape, path, layout);
}

std::string checksum_text(ChecksumKind kind, const Sums& sums) {
  return kind == ChecksumKind::nersc ? fmt::format("{:08x}", sums[0]) : fmt::format("{:08x} {:08x}", sums[0], sums[1]);
}

}  // namespace

const char* format_name(GaugeFormat format) {
  constexpr std::array names{"ildg", "scidac", "nersc", "milc", "openqcd", "ddalphaamg", "npy"};
  return names.at(static_cast<int>(format));
}

GaugeFileHeader inspect_gauge_file(const Communicator& comm, const std::filesystem::path& path,
                                   const GaugeReadOptions& options) {
  return naming(path, [&] {
    const auto lattice_for = [&](const Coordinates& stated) {
      return Lattice(comm, {.extents = stated, .boundary = options.boundary});
    };
    return summary(decide(read_header(comm, path, options.extents, options), path, lattice_for));
  });
}

template <FieldReal Real>
GaugeFileReport read_gauge(GaugeField<Real>& u, const std::filesystem::path& path, const GaugeReadOptions& options) {
  return naming(path, [&] {
    const Lattice& lattice = u.lattice();
    if (options.extents.value_or(lattice.extents()) != lattice.extents()) {
      fail("the option extents is {}, but the lattice has {}", to_text(*options.extents), to_text(lattice.extents()));
    }
    const Layout layout = decide(read_header(lattice.communicator(), path, lattice.extents(), options), path,
                                 [&](const Coordinates&) { return lattice; });
    if (layout.boundary.value_or(lattice.boundary()) != lattice.boundary()) {
      fail("the file has the boundary {}, not {}", to_text(*layout.boundary), to_text(lattice.boundary()));
    }
    GaugeFileReport report{summary(layout), layout.checksum == ChecksumKind::none ? Checksum::none : Checksum::good};
    const auto mismatch = [&](const std::string& what) {
      if (!options.ignore_checksum)
        fail("{} (--ignore-checksum, or the option ignore_checksum, reads it anyway)", what);
      report.checksum = Checksum::wrong;
    };

    // u stays as it is until the last check has passed.
    const Shape shape = layout.plaquette ? full_links(lattice) : static_cast<const Shape&>(u.data());
    const Block block = read_in_best_order(lattice, shape, path, layout);
    if (block.sums != layout.sums) {
      mismatch(fmt::format("wrong checksum: the file states {}, but its data give {}",
                           checksum_text(layout.checksum, layout.sums), checksum_text(layout.checksum, block.sums)));
    }
    block.require_whole();
    if (layout.plaquette) {
      if (const double actual = plaquette_of(block); !matches(*layout.plaquette, actual)) {
        mismatch(fmt::format("wrong plaquette: the header states {}, but the links give {:.10f}{}",
                             layout.plaquette->value, actual,
                             layout.format == GaugeFormat::openqcd ? other_boundary : ""));
      }
    }
    copy(u, block.field);
    return report;
  });
}

template GaugeFileReport read_gauge(GaugeField<double>&, const std::filesystem::path&, const GaugeReadOptions&);
template GaugeFileReport read_gauge(GaugeField<float>&, const std::filesystem::path&, const GaugeReadOptions&);

}  // namespace trefoil
