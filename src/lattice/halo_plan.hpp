// Tables of the sites that ranks exchange. Side 0 of a direction is the lower one, side 1 the upper.
#pragma once

#include <array>
#include <memory>

#include "exec/device.hpp"
#include "lattice/rank_grid.hpp"

namespace trefoil::detail {

using IndexTable = std::shared_ptr<const int>;

/// Bit mu is set if radius[mu] > 0.
int halo_directions(const Coordinates& radius);

/// The extended halo of one radius. Its sites follow the block's own, direction by direction and side by side.
/// The slabs of a direction span the halos of those before it, so exchanging them in order fills the corners.
struct HaloPlan {
  HaloPlan(const RankGrid& grid, const Coordinates& radius, Device& device);

  struct Direction {
    int first = 0;       ///< the index at which its halo sites begin
    int count = 0;       ///< of sites on one side and parity
    IndexTable sources;  ///< [parity][side][count]: the sites that fill that side of a neighbour's halo
  };

  std::array<Direction, 4> directions;
  int sites = 0;     ///< on one parity, with halo and padding
  IndexTable index;  ///< of each Point::padded that the halo holds, or that wraps around an unsplit direction
};

/// The outermost slices of the block, for stencils that reach one site and exchange faces outside any field.
struct FacePlan {
  FacePlan(const Geometry& geometry, int direction_bits, Device& device);

  int directions;
  std::array<int, 4> count{};         ///< of sites on one face and parity
  std::array<IndexTable, 4> sources;  ///< [parity][side][Site::face_index]: the sites beyond that side of a neighbour
  int shell_count = 0;
  IndexTable shell;  ///< [parity][shell_count]: the sites on any of the faces
};

}  // namespace trefoil::detail
