// What the header of a file says about its data. Each format has a parser that fills this in; one reader serves all.
#pragma once

#include <complex>
#include <optional>
#include <span>
#include <vector>

#include "io/bytes.hpp"
#include "io/input_file.hpp"
#include "io/text.hpp"
#include "trefoil/io/gauge_file.hpp"

namespace trefoil::detail {

enum class ChecksumKind { none, nersc, scidac, milc };
enum class SiteOrder {
  natural,
  reversed,  ///< t fastest, in a separate array for each entry of a site: NumPy's Fortran order
  openqcd,   ///< the odd sites with 8 links each; z fastest, then y, x and t
};
using Sums = std::array<std::uint32_t, 2>;

/// A number in a header, and how far its digits can be trusted.
struct Stated {
  double value;
  double tolerance;
};

struct Layout {
  GaugeFormat format{};
  Coordinates extents{};
  std::vector<int> site_shape{4, 3, 3};  ///< as stored: {4, 2, 3} for links without their third row
  std::uint64_t offset = 0;              ///< of the data
  int real_bytes = 8;
  bool complex = true;
  SiteOrder sites = SiteOrder::natural;
  bool time_first = false;  ///< the links of a site are t, z, y, x
  std::endian order = std::endian::big;
  bool order_is_a_guess = false;
  ChecksumKind checksum = ChecksumKind::none;
  Sums sums{};
  std::optional<Stated> plaquette{};
  std::string note{};
  std::optional<TimeBoundary> boundary{};

  [[nodiscard]] int site_values() const;
  [[nodiscard]] int value_bytes() const { return complex ? 2 * real_bytes : real_bytes; }
  [[nodiscard]] int site_bytes() const { return site_values() * value_bytes(); }
  [[nodiscard]] std::complex<double> decode_value(const char* bytes) const;
  /// Of consecutive sites. Links get any missing third rows, and the order x, y, z, t.
  void decode_sites(std::span<std::complex<double>> values, std::string_view bytes) const;
  void encode_values(std::string& bytes, std::span<const std::complex<double>> values) const;
  /// Checks the extents, and that they need exactly this many bytes.
  void require_data_bytes(std::uint64_t bytes) const;
};

bool starts_like_nersc(std::string_view head);
Layout parse_nersc(InputFile& file);
Layout parse_lime(InputFile& file, const std::optional<Coordinates>& extents);
Layout parse_milc(InputFile& file, std::endian order);
/// The array must have the given shape at each site.
Layout parse_npy(InputFile& file, const std::vector<int>& site_shape);
/// Whether the shape of a .npy array ends in (3, 3).
bool holds_colour_matrices(InputFile& npy_file);

std::string npy_header(const Coordinates& extents, const std::vector<int>& site_shape, int real_bytes);
/// All that precedes the links of an ILDG file, and all that follows them.
std::string ildg_header(const Coordinates& extents, const TimeBoundary& boundary, int precision, std::string_view note);
std::string ildg_trailer(const Sums& sums);

inline constexpr std::size_t max_note_bytes = 1 << 16;
inline constexpr std::string_view npy_magic = "\x93NUMPY";
inline constexpr std::uint32_t lime_magic = 0x456789ab;

}  // namespace trefoil::detail
