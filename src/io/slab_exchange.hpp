// A rank's part of a time slice is scattered over a file, row by row, and a file system serves small pieces slowly. So
// the ranks that share a range of z trade rows, until each holds as many bytes as before in one piece.
#pragma once

#include <span>
#include <vector>

#include "io/layout.hpp"

namespace trefoil::detail {

/// A rank's part of a file's array, with the fastest index first.
struct Subarray {
  Subarray(const Lattice& lattice, SiteOrder order)
      : whole(arranged(lattice.extents(), order)),
        part(arranged(lattice.local_extents(), order)),
        start(arranged(lattice.origin(), order)) {}

  static Coordinates arranged(const Coordinates& x, SiteOrder order) {
    if (order == SiteOrder::openqcd) return {x[2] / 2, x[1], x[0], x[3]};
    return order == SiteOrder::reversed ? Coordinates{x[3], x[2], x[1], x[0]} : x;
  }

  [[nodiscard]] int slice() const { return part[0] * part[1] * part[2]; }

  Coordinates whole, part, start;
};

/// Every member is collective. The results last until the next call.
class SlabExchange {
 public:
  SlabExchange(const Communicator& comm, const Subarray& array, int element_bytes);

  /// Where this rank's piece of the given slice of its block begins, in bytes from the start of the array.
  [[nodiscard]] std::uint64_t offset(int slice) const;
  [[nodiscard]] std::size_t bytes() const { return rows_ * row_bytes_; }

  /// From a slice of the block to the piece.
  const char* gather(const char* slice);
  /// The reverse. It may overwrite the piece.
  const char* scatter(char* piece);

 private:
  /// The rank of the slab that has its n-th row in its block.
  [[nodiscard]] int owner(std::int64_t n) const;
  void trade(char* to, const std::vector<int>& received, const char* from, const std::vector<int>& sent) const;

  Subarray array_;
  Communicator slab_;  // the ranks with the same range of the two slowest indices, in the order of the file
  int rows_;           // of a block's slice, and of a piece
  std::size_t row_bytes_;
  std::vector<int> own_by_piece_;    // how many of the block's rows lie in each rank's piece
  std::vector<int> piece_by_owner_;  // how many of the piece's rows lie in each rank's block
  std::vector<int> arrival_;         // for each row of the piece, its place among them by owner
  std::vector<char> by_owner_;
  std::vector<char> piece_;
};

}  // namespace trefoil::detail
