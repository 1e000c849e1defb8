// A copy of a whole small grid on each rank. Every step on the coarsest level would otherwise wait for a halo, and
// every restart for a sum; on the copy, a solve takes one gather, and one agreement on errors.
#pragma once

#include "field/matrices.hpp"

namespace trefoil::detail {

class Replica {
 public:
  /// Whether links of this shape are so few that a rank applies all of them faster than it exchanges a halo.
  static bool pays(const Grid& spread, const Shape& links);

  /// Collective.
  explicit Replica(const Grid& spread);

  /// All sites, on a lattice of this rank alone.
  [[nodiscard]] const GridPtr& grid() const { return whole_; }

  /// The bytes of all ranks' sites, in the order of `grid()`. They last until the next call. `spread` is a whole field.
  /// Collective.
  [[nodiscard]] std::span<const std::byte> gather(const Field& spread) const;
  /// Takes this rank's sites back.
  void take_own(Field& spread, const Field& whole) const;

 private:
  GridPtr whole_;
  std::vector<int> places_;  // of the sites of all ranks, rank by rank
  mutable std::vector<std::byte> buffer_;
  mutable std::size_t room_ = 0;  // for this many bytes, on every rank
};

}  // namespace trefoil::detail
