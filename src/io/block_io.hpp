// Each rank's block of a file's data, through MPI-IO.
#pragma once

#include <complex>
#include <span>

#include "io/layout.hpp"

namespace trefoil::detail {

struct Block {
  std::vector<std::complex<double>> values;  ///< [t][z][y][x][stored site shape]
  Sums sums{};                               ///< of the whole file
};

/// Collective. The layout's extents are those of the lattice.
Block read_block(const Lattice& lattice, const std::filesystem::path& path, const Layout& layout);

/// Collective. Writes `header`, then the blocks of all ranks in natural order, to a temporary name, and renames it.
void write_blocks(const Lattice& lattice, const std::filesystem::path& path, std::string_view header,
                  std::span<const std::byte> block);

}  // namespace trefoil::detail
