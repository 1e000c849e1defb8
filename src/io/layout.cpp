#include "io/layout.hpp"

#include <functional>
#include <numeric>

#include "lattice/rank_grid.hpp"

namespace trefoil::detail {

int Layout::site_values() const {
  return std::accumulate(site_shape.begin(), site_shape.end(), 1, std::multiplies<>());
}

void Layout::require_data_bytes(std::uint64_t bytes) const {
  require_valid_extents(extents);
  const std::uint64_t needed = static_cast<std::uint64_t>(product(extents)) * site_bytes();
  if (bytes == needed) return;
  fail("the file is {}: a lattice of {} in {}-bit precision takes {} bytes of data, but it has {}",
       bytes < needed ? "cut short" : "too long", to_text(extents), 8 * real_bytes, needed, bytes);
}

}  // namespace trefoil::detail
