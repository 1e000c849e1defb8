#include "lattice/rank_grid.hpp"

#include <algorithm>
#include <optional>

#include "core/fail.hpp"

namespace trefoil::detail {
namespace {

/// Of all ways to write `size` as a product of four, the one of the least `cost`, which is empty for those that do not
/// fit. Ties go to the one with the larger factors in the slowest directions.
template <class Cost>
std::optional<Coordinates> cheapest_factors(int size, const Cost& cost) {
  std::optional<Coordinates> best;
  std::int64_t least = 0;
  for (int x = 1; x <= size; ++x) {
    for (int y = 1; size % x == 0 && x * y <= size; ++y) {
      for (int z = 1; size % (x * y) == 0 && x * y * z <= size; ++z) {
        const Coordinates factors{x, y, z, size / (x * y * z)};
        const std::optional<std::int64_t> own = product(factors) == size ? cost(factors) : std::nullopt;
        if (!own || (best && *own >= least)) continue;
        best = factors;
        least = *own;
      }
    }
  }
  return best;
}

/// The sites on the faces of a lattice that is cut into so many pieces in each direction.
std::int64_t surface(const Coordinates& extents, const Coordinates& pieces) {
  std::int64_t sites = 0;
  for (int mu = 0; mu < 4; ++mu) sites += pieces[mu] > 1 ? product(extents) / extents[mu] * pieces[mu] : 0;
  return sites;
}

/// The grid with the least surface. Ties go to the one that cuts the slowest directions, whose faces are contiguous.
Coordinates choose_ranks(const Coordinates& extents, int size) {
  const auto best = cheapest_factors(size, [&](const Coordinates& ranks) -> std::optional<std::int64_t> {
    for (int mu = 0; mu < 4; ++mu) {
      if (extents[mu] / 2 % ranks[mu] != 0) return {};
    }
    return surface(extents, ranks);
  });
  if (!best) fail("no grid of {} ranks cuts the lattice {} into blocks with even extents", size, to_text(extents));
  return *best;
}

void require_valid_ranks(const Coordinates& extents, const Coordinates& ranks, int size) {
  for (int mu = 0; mu < 4; ++mu) {
    if (ranks[mu] < 1 || extents[mu] % ranks[mu] != 0) {
      fail("{} ranks do not divide the extent {} in direction {}", ranks[mu], extents[mu], direction_name(mu));
    }
    if (extents[mu] / ranks[mu] % 2 != 0) {
      fail("{} ranks in direction {} leave the odd local extent {}; it must be even", ranks[mu], direction_name(mu),
           extents[mu] / ranks[mu]);
    }
  }
  if (product(ranks) != size) {
    fail("the rank grid {} needs {} ranks, but the run has {}", to_text(ranks), product(ranks), size);
  }
}

}  // namespace

char direction_name(int mu) { return "xyzt"[mu]; }

std::string to_text(const Coordinates& values) {
  return fmt::format("{},{},{},{}", values[0], values[1], values[2], values[3]);
}

std::int64_t product(const Coordinates& values) { return std::int64_t{values[0]} * values[1] * values[2] * values[3]; }

Coordinates coordinates_of(std::int64_t n, const Coordinates& extents) {
  Coordinates x{};
  for (int mu = 0; mu < 4; ++mu) {
    x[mu] = static_cast<int>(n % extents[mu]);
    n /= extents[mu];
  }
  return x;
}

void require_direction(int mu) {
  if (mu < 0 || mu > 3) fail("direction {} is not between 0 and 3", mu);
}

void require_all_directions(const char* name, const Coordinates& directions) {
  if (std::ranges::is_permutation(directions, Coordinates{0, 1, 2, 3})) return;
  fail("the {} are {}, which is no order of 0,1,2,3", name, to_text(directions));
}

void require_valid_extents(const Coordinates& extents) {
  for (int mu = 0; mu < 4; ++mu) {
    if (extents[mu] < 1 || extents[mu] > max_extent) {
      fail("extent {} in direction {} is not between 2 and {}", extents[mu], direction_name(mu), max_extent);
    }
    if (extents[mu] % 2 != 0) fail("extent {} in direction {} is odd", extents[mu], direction_name(mu));
  }
}

RankGrid::RankGrid(const LatticeOptions& options, int rank, int size) : extents(options.extents) {
  require_valid_extents(extents);
  ranks = options.ranks ? *options.ranks : choose_ranks(extents, size);
  require_valid_ranks(extents, ranks, size);
  if (options.position && !options.ranks) fail("a position needs the rank grid that it refers to");
  position = options.position.value_or(coordinates_of(rank, ranks));
  Coordinates padded{};
  for (int mu = 0; mu < 4; ++mu) {
    if (position[mu] < 0 || position[mu] >= ranks[mu]) {
      fail("the position {} of rank {} is outside the grid {}", to_text(position), rank, to_text(ranks));
    }
    local[mu] = extents[mu] / ranks[mu];
    origin[mu] = position[mu] * local[mu];
    padded[mu] = local[mu] + 2 * max_radius;
  }
  if (product(padded) > max_padded_volume) {
    fail("a block of {} sites is too large: with the widest halo, one rank can hold 2^30. Use more ranks",
         to_text(local));
  }
}

void RankGrid::place(int node, int rank_on_node, int node_size) {
  const auto count = static_cast<int>(product(ranks) / node_size);
  const Coordinates nodes = *cheapest_factors(count, [&](const Coordinates& pieces) -> std::optional<std::int64_t> {
    for (int mu = 0; mu < 4; ++mu) {
      if (ranks[mu] % pieces[mu] != 0) return {};
    }
    return surface(extents, pieces);
  });
  Coordinates on_node{};
  for (int mu = 0; mu < 4; ++mu) on_node[mu] = ranks[mu] / nodes[mu];
  for (int mu = 0; mu < 4; ++mu) {
    position[mu] = coordinates_of(node, nodes)[mu] * on_node[mu] + coordinates_of(rank_on_node, on_node)[mu];
    origin[mu] = position[mu] * local[mu];
  }
}

void RankGrid::set_owners(const std::vector<Coordinates>& positions) {
  owners.assign(positions.size(), -1);
  for (int rank = 0; rank < std::ssize(positions); ++rank) {
    int& owner = owners[site_number(positions[rank], ranks)];
    if (owner >= 0) fail("ranks {} and {} both have the position {}", owner, rank, to_text(positions[rank]));
    owner = rank;
  }
}

int RankGrid::neighbour(int mu, int by) const {
  Coordinates p = position;
  p[mu] = (p[mu] + by + ranks[mu]) % ranks[mu];
  return owners[site_number(p, ranks)];
}

Geometry RankGrid::geometry() const {
  Geometry g{{}, {}, {}, {}, {}, {{Divisor(local[0]), Divisor(local[1]), Divisor(local[2])}}, 0};
  for (int mu = 0; mu < 4; ++mu) {
    g.extent[mu] = local[mu];
    g.stride[mu] = mu == 0 ? 1 : g.stride[mu - 1] * local[mu - 1];
    g.padded_stride[mu] = mu == 0 ? 1 : g.padded_stride[mu - 1] * (local[mu - 1] + 2 * max_radius);
    g.origin[mu] = origin[mu];
    g.global_extent[mu] = extents[mu];
  }
  g.half_volume = static_cast<int>(product(local) / 2);
  return g;
}

}  // namespace trefoil::detail
