// Chooses the levels of multigrid, and estimates their memory.
#include "multigrid/plan.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "dense/dense.hpp"
#include "field/checks.hpp"
#include "multigrid/hierarchy.hpp"
#include "solver/gmres.hpp"

namespace trefoil {
namespace {

using namespace detail;

constexpr std::size_t max_depth = 3;
/// So many sites can be copied to every GPU; see `Replica`.
constexpr int replicable_volume = 512;

/// Coarse level l gets a coarser one if it has more sites than this. As the coarsest, the first would take half of a
/// CPU's solve, unless its many iterations ran in a cache.
int max_coarsest_volume(std::size_t l) { return l == 0 && Device::is_host() ? 128 : replicable_volume; }

/// The first of `preferred` that leaves an even extent, else the first of all that divides the local one.
int choose_extent(int extent, int local, const std::vector<int>& preferred, const std::vector<int>& others) {
  for (const int size : preferred) {
    if (local % size == 0 && extent / size % 2 == 0) return size;
  }
  for (const std::vector<int>& sizes : {preferred, others}) {
    for (const int size : sizes) {
      if (local % size == 0) return size;
    }
  }
  return 1;
}

Coordinates choose_block(const Coordinates& extents, const Coordinates& local, bool first) {
  Coordinates block{};
  for (int mu = 0; mu < 4; ++mu) {
    block[mu] = first ? choose_extent(extents[mu], local[mu], {4, 3, 5, 6}, {7, 2})
                      : choose_extent(extents[mu], local[mu], {2, 3}, {5});
  }
  return block;
}

/// For the last level there can be. The block grows, in the direction that has most sites left, until the level is
/// small enough to be copied. It stays as it is if that cannot be had.
Coordinates enlarged(const Coordinates& chosen, const Coordinates& extents, const Coordinates& local) {
  if (product(extents) / product(local) > replicable_volume) return chosen;
  Coordinates block = chosen;
  while (product(extents) / product(block) > replicable_volume) {
    Coordinates left{};
    for (int mu = 0; mu < 4; ++mu) left[mu] = block[mu] < local[mu] ? extents[mu] / block[mu] : 0;
    const auto mu = std::ranges::max_element(left) - left.begin();
    while (local[mu] % ++block[mu] != 0) {
    }
  }
  return block;
}

void check_options(const MultigridOptions& options) {
  require_product(options.product);
  if (options.setup_rounds < 0 || options.refresh_rounds < 0) fail("setup_rounds or refresh_rounds is negative");
  if (!(options.refresh_factor >= 1)) fail("refresh_factor is {}, and must be at least 1", options.refresh_factor);
  if (options.smoothing_steps < 1 || options.smoothing_steps > GmresCycle::max_steps) {
    fail("smoothing_steps is {}, not between 1 and {}", options.smoothing_steps, GmresCycle::max_steps);
  }
  for (const double factor : options.mu_factors) require_finite("a mu factor", factor);
}

constexpr std::size_t links_and_clover = 1200;  // in single and in 16 bits, and a clover term in double

std::size_t padded_volume(const RankGrid& grid) {
  return 2 * static_cast<std::size_t>(aligned_sites(grid.geometry().half_volume));
}

}  // namespace

MultigridBytes detail::multigrid_bytes(const RankGrid& grid, const std::vector<MultigridLevel>& levels,
                                       int smoothing_steps) {
  const Precision narrow = cycle_precision();
  const bool rounded = narrow == Precision::fixed16;
  auto sites = static_cast<std::size_t>(product(grid.local));
  const int n = levels[0].vectors;
  const int group = std::min(n, group_size) + (n > group_size ? n % group_size : 0);
  const std::size_t spinor = Format{Item::spinor, narrow}.bytes();
  const std::size_t set_up = padded_volume(grid) * (spinor * n + spinor * group * (smoothing_steps + 5) / 2);
  std::size_t bytes = 0;
  std::size_t messages = 0;
  std::size_t halos = 0;
  int rows = spinor_rows;
  Coordinates local = grid.local;
  for (const MultigridLevel& level : levels) {
    const bool first = &level == levels.data();
    const std::size_t basis = basis_shape(rows, level.vectors, Precision::f32).site_bytes();
    bytes += sites * (basis + (first && rounded ? basis_shape(rows, level.vectors, narrow).site_bytes() : 0));
    std::size_t faces = 0;
    for (int mu = 0; mu < 4; ++mu) {
      faces += grid.ranks[mu] > 1 ? sites / local[mu] : 0;
      local[mu] /= level.block[mu];
    }
    messages = std::max(messages, faces * (first ? std::max(basis, 2 * spinor * group) : 4 * basis));
    if (first) halos = 2 * faces * links_and_clover;
    sites /= product(level.block);
    bytes += operator_shape(level.vectors, 3 + (rounded ? 2 : 1) * ways, Precision::f32).site_bytes() * sites;
    bytes += operator_shape(level.vectors, ways, narrow).site_bytes() * sites;
    bytes += vector_shape(level.vectors, 3 * level.vectors + 32 * group, Precision::f32).site_bytes() * sites;
    rows = padded(level.vectors);
  }
  return {bytes, set_up, messages, halos};
}

MultigridPlan detail::plan_levels(const RankGrid& grid, const MultigridOptions& options) {
  check_options(options);
  const std::size_t asked = std::max({options.blocks.size(), options.vectors.size(), options.mu_factors.size()});
  if (asked > max_depth) fail("multigrid has 1 to {} coarse levels, not {}", max_depth, asked);

  MultigridPlan plan;
  Coordinates local = grid.local;
  Coordinates extents{};
  for (int mu = 0; mu < 4; ++mu) extents[mu] = local[mu] * grid.seeming_ranks()[mu];
  int entries = spinor_rows;
  for (std::size_t l = 0; l < max_depth; ++l) {
    Coordinates block = l < options.blocks.size() ? options.blocks[l] : choose_block(extents, local, l == 0);
    if (l + 1 == max_depth && l >= options.blocks.size()) block = enlarged(block, extents, local);
    const bool worthwhile =
        options.blocks.empty() && product(extents) > max_coarsest_volume(l - 1) && product(block) >= 4;
    if (l > 0 && l >= asked && !worthwhile) break;
    require_block(local, block);
    const std::int64_t room = std::max<std::int64_t>(entries * product(block) / 2, 1);
    const int vectors = l < options.vectors.size()
                            ? options.vectors[l]
                            : static_cast<int>(std::min<std::int64_t>(l == 0 ? 24 : entries, room));
    require_vectors(vectors, entries, block);
    for (int mu = 0; mu < 4; ++mu) {
      extents[mu] /= block[mu];
      local[mu] /= block[mu];
    }
    plan.levels.push_back({block, extents, vectors, l < options.mu_factors.size() ? options.mu_factors[l] : 1});
    entries = vectors;
  }
  if (plan.levels.size() > std::max<std::size_t>(options.mu_factors.size(), 1)) plan.levels.back().mu_factor = 4;
  // It errs on the safe side, by allowing for a long smoother and for larger messages.
  const MultigridBytes bytes = multigrid_bytes(grid, plan.levels, max_span - 2);
  plan.bytes = padded_volume(grid) * links_and_clover + bytes.halos + bytes.kept + bytes.set_up + 4 * bytes.messages;
  return plan;
}

MultigridPlan plan_multigrid(const Lattice& lattice, const MultigridOptions& options) {
  return plan_levels(lattice.state().grid, options);
}

}  // namespace trefoil
