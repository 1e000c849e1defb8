// Each rank's block of a file's data, through MPI-IO.
#pragma once

#include <complex>
#include <functional>
#include <span>

#include "io/layout.hpp"

namespace trefoil::detail {

struct Block {
  std::vector<std::complex<double>> values;  ///< [t][z][y][x][stored site shape]
  Sums sums{};                               ///< of the whole file
};

/// Collective. The layout's extents are those of the lattice.
Block read_block(const Lattice& lattice, const std::filesystem::path& path, const Layout& layout);

/// Collective. The checksum of an array, of which `block` is this rank's part as it is stored.
Sums checksum_of(const Lattice& lattice, const Layout& layout, std::string_view block);

/// A header, and arrays over the lattice that follow it.
struct FileContents {
  std::size_t header_bytes;
  int arrays;
  /// This rank's block of each array in turn. It need only stay valid until the next call.
  std::function<std::span<const std::byte>(int)> block;
  /// Asked for last, so that it can hold checksums.
  std::function<std::string()> header;
  std::string trailer{};
};

/// Collective. Writes the blocks of all ranks in natural order, to a temporary name, and renames it.
void write_blocks(const Lattice& lattice, const std::filesystem::path& path, const FileContents& contents);

}  // namespace trefoil::detail
