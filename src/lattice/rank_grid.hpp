#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lattice/geometry.hpp"
#include "trefoil/lattice/lattice.hpp"

namespace trefoil::detail {

inline constexpr int max_extent = 8192;
/// Site indices on a rank are 32-bit. This leaves room for the halo, and for several threads to a site.
inline constexpr std::int64_t max_padded_volume = std::int64_t{1} << 30;

char direction_name(int mu);
/// "4,6,8,12"
std::string to_text(const Coordinates& values);
std::int64_t product(const Coordinates& values);
inline std::int64_t site_number(const Coordinates& x, const Coordinates& extents) {
  return x[0] + extents[0] * (x[1] + extents[1] * (x[2] + std::int64_t{extents[2]} * x[3]));
}
/// Its inverse.
Coordinates coordinates_of(std::int64_t n, const Coordinates& extents);
void require_direction(int mu);
void require_all_directions(const char* name, const Coordinates& directions);
void require_valid_extents(const Coordinates& extents);

/// How the lattice is shared out, and this rank's block.
struct RankGrid {
  RankGrid(const LatticeOptions& options, int rank, int size);

  /// Moves this rank to where `Placement::by_node` has it, among nodes of that many ranks.
  void place(int node, int rank_on_node, int node_size);
  /// Takes the position of every rank.
  void set_owners(const std::vector<Coordinates>& positions);

  [[nodiscard]] bool is_split(int mu) const { return ranks[mu] > 1; }
  [[nodiscard]] Coordinates seeming_ranks() const { return pretended_ranks.value_or(ranks); }
  /// Real or pretended ones.
  [[nodiscard]] bool has_neighbours(int mu) const { return seeming_ranks()[mu] > 1; }
  /// The rank one block away; `by` is +1 or -1.
  [[nodiscard]] int neighbour(int mu, int by) const;
  [[nodiscard]] Geometry geometry() const;

  Coordinates extents{};
  Coordinates ranks{};
  Coordinates local{};
  Coordinates position{};
  Coordinates origin{};
  /// The rank at each position, with x fastest.
  std::vector<int> owners;
  /// The grid of which a lone rank pretends to be one; see `PretendedNetwork`.
  std::optional<Coordinates> pretended_ranks;
};

}  // namespace trefoil::detail
