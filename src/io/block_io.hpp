// Each rank's block of a file's data, through MPI-IO.
#pragma once

#include <complex>
#include <functional>
#include <span>

#include "field/storage.hpp"
#include "io/checksum.hpp"

namespace trefoil::detail {

struct Block {
  Field field;  ///< incomplete if there is a refusal
  Sums sums{};  ///< of the whole file
  /// Why the field could not take the values. A wrong checksum is the better message, so this waits for it.
  std::string refusal{};

  void require_whole() const {
    if (!refusal.empty()) throw Error(refusal);
  }
};

/// Collective. Reads into a new field of that shape, slice by slice. The layout's extents are those of the lattice.
Block read_block(const Lattice& lattice, const Shape& shape, const std::filesystem::path& path, const Layout& layout);

/// The local coordinates of the site that a rank stores as its n-th.
Coordinates stored_site(const Lattice& lattice, SiteOrder order, std::int64_t n);

/// A header, and arrays over the lattice that follow it.
struct FileContents {
  std::size_t header_bytes;
  int arrays;
  /// This rank's part of each time slice of each array, in turn. It need only stay valid until the next call.
  std::function<std::span<const std::byte>(int array, int t)> slice;
  /// These are asked for last, on all ranks, so that they can hold checksums.
  std::function<std::string()> header;
  std::function<std::string()> trailer{};
  SiteOrder sites = SiteOrder::natural;
};

/// So that the new name outlasts a crash of the node.
void rename_durably(const std::filesystem::path& from, const std::filesystem::path& to);

/// Collective. Writes the blocks of all ranks to a temporary name, reads them back, and then renames the file.
void write_blocks(const Lattice& lattice, const std::filesystem::path& path, const FileContents& contents);

}  // namespace trefoil::detail
