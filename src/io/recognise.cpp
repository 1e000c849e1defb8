#include "io/recognise.hpp"

#include "algebra/su3.hpp"
#include "io/openqcd.hpp"
#include "trefoil/io/gauge_file.hpp"

namespace trefoil::detail {
namespace {

/// Empty if the file starts like no gauge file. Throws if it starts like one and cannot be read as that.
std::vector<Layout> possible_layouts(InputFile& file, const std::optional<Coordinates>& extents) {
  const std::string head = file.head(1024);
  if (starts_like_nersc(head)) return {parse_nersc(file)};
  if (head.starts_with(npy_magic)) return {parse_npy(file, {4, 3, 3})};
  if (head.starts_with("\x1f\x8b")) fail("the file is compressed with gzip; unpack it first");
  if (head.size() < 4) return {};
  if (decode<std::uint32_t>(head.data(), std::endian::big) == lime_magic) return {parse_lime(file, extents)};
  for (const std::endian order : {std::endian::big, std::endian::little}) {
    const auto magic = decode<std::uint32_t>(head.data(), order);
    if (magic == 20103) return {parse_milc(file, order)};
    if (magic == 59354) fail("this is MILC's old format (magic number 59354), which cannot be read");
  }
  return parse_openqcd(file);
}

/// Judged by the first site.
bool is_force(InputFile& file, const Layout& layout) {
  if (layout.format != GaugeFormat::npy || layout.sites != SiteOrder::natural) return false;
  std::array<std::complex<double>, 36> site{};
  layout.decode_sites(site, file.read(layout.offset, layout.site_bytes()));
  for (int mu = 0; mu < 4; ++mu) {
    const auto entry = [&](int i, int j) {
      const std::complex<double> z = site[9 * mu + 3 * i + j];
      return Complex<double>{z.real(), z.imag()};
    };
    if (!is_in_algebra(tabulate<double, 3, 3>(entry))) return false;
  }
  return true;
}

}  // namespace

std::vector<Layout> recognise(InputFile& file, const std::optional<Coordinates>& extents) {
  std::vector<Layout> layouts = possible_layouts(file, extents);
  if (!layouts.empty()) return layouts;
  if (file.size() < 4) fail("the file is cut short: it has only {} bytes", file.size());
  fail("the format is not recognised: it is not NERSC, ILDG, SciDAC, MILC, openQCD, DDalphaAMG or .npy");
}

}  // namespace trefoil::detail

namespace trefoil {

bool may_hold_links(const std::filesystem::path& path) {
  using namespace detail;
  std::error_code error;
  if (!is_regular_file(path, error) || is_empty(path, error)) return false;
  try {
    InputFile file(path);
    if (file.head(npy_magic.size()) == npy_magic && !holds_colour_matrices(file)) return false;
    const std::vector<Layout> layouts = possible_layouts(file, {});
    return !layouts.empty() && !is_force(file, layouts[0]);
  } catch (const Error&) {
    return true;
  }
}

}  // namespace trefoil
