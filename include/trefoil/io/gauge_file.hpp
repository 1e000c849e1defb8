/// \file
/// Gauge files: NERSC, ILDG, SciDAC, MILC, openQCD, DDalphaAMG and .npy, recognised by their content.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "trefoil/field/fields.hpp"

namespace trefoil {

/// All can be read, and all but `scidac` and `ddalphaamg` written.
enum class GaugeFormat { ildg, scidac, nersc, milc, openqcd, ddalphaamg, npy };

/// As in the source, such as "ildg".
const char* format_name(GaugeFormat format);

/// What a file says about its links.
struct GaugeFileHeader {
  GaugeFormat format{};   ///< as the content shows it
  Coordinates extents{};  ///< x, y, z, t
  int precision = 0;      ///< bits of a stored real
  std::string note{};     ///< as given to `write_gauge`
  /// That of its lattice, if Trefoil wrote it as ILDG. `read_gauge` then refuses a lattice with another.
  std::optional<TimeBoundary> boundary{};
};

/// The verdict on a file's checksum. `wrong` is reported only with `GaugeReadOptions::ignore_checksum`.
enum class Checksum { good, none, wrong };

/// The header of a file that was read, and the verdict on its data.
struct GaugeFileReport : GaugeFileHeader {
  /// `wrong` also if the plaquette that the header states is not that of the links.
  Checksum checksum = Checksum::none;
};

/// For damaged or ambiguous files.
struct GaugeReadOptions {
  /// Reports a wrong checksum instead of failing.
  bool ignore_checksum = false;
  /// A file of another format is refused. This decides between openQCD and DDalphaAMG, whose headers are alike.
  /// Without it, the links are read in both orders, and the plaquette in the header decides.
  std::optional<GaugeFormat> format{};
  /// For `inspect_gauge_file` on a file that states none. Any other file must have these extents.
  std::optional<Coordinates> extents{};
  /// For `inspect_gauge_file` on a file of openQCD, whose plaquette depends on it.
  TimeBoundary boundary{};
};

/// What is needed to make a lattice for a file. Collective.
GaugeFileHeader inspect_gauge_file(const Communicator& comm, const std::filesystem::path& path,
                                   const GaugeReadOptions& options = {});

/// Sets `u` to the links of a file as they are stored, after verifying its checksum. Each rank reads its own block.
template <FieldReal Real>
GaugeFileReport read_gauge(GaugeField<Real>& u, const std::filesystem::path& path,
                           const GaugeReadOptions& options = {});

/// The same, into a new field of 18-real links.
template <FieldReal Real>
GaugeField<Real> read_gauge(const Lattice& lattice, const std::filesystem::path& path,
                            const GaugeReadOptions& options = {}) {
  GaugeField<Real> u(lattice);
  read_gauge(u, path, options);
  return u;
}

/// Whether replacing this file could destroy a gauge configuration. That holds also for one that is damaged or
/// compressed, and for a file that cannot be read. It does not hold for a force, although that has the shape of links.
/// Not collective, and it needs no `Runtime`.
bool may_hold_links(const std::filesystem::path& path);

/// The default is ILDG, and the highest precision that the format has.
struct GaugeWriteOptions {
  GaugeFormat format = GaugeFormat::ildg;  ///< any but SciDAC and DDalphaAMG
  std::optional<int> precision{};          ///< 64 or 32; MILC has only 32, and openQCD only 64
  std::string note{};                      ///< ILDG: up to 64 KiB of UTF-8 text; the first rank's is written
};

/// Writes the links, with any checksum of the format, to a temporary name, which is flushed, read back and then
/// renamed. Any rank grid writes the same bytes.
template <FieldReal Real>
void write_gauge(const std::filesystem::path& path, const GaugeField<Real>& u, const GaugeWriteOptions& options = {});

}  // namespace trefoil
