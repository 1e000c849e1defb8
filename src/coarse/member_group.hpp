// Kernels that are bound by reading matrices apply each entry that they have read to several members of a batch.
#pragma once

#include "dense/tile.hpp"

namespace trefoil::detail {

/// Up to `width` successive members.
template <int width>
struct MemberGroup {
  TREFOIL_INLINE MemberGroup(int group, int batch)
      : first(group * width), count(width == 1 ? 1 : at_most(batch - first, width)) {}

  /// Calls `use(k, member)` for the k-th. A GPU fills a short group with its last member, which saves it branches.
  template <class Use>
  TREFOIL_INLINE void each(const Use& use) const {
    TREFOIL_UNROLL_ON_GPU
    for (int k = 0; k < (on_gpu ? width : count); ++k) use(k, first + at_most(k, count - 1));
  }

  int first;
  int count;
};

template <int width>
using Width = std::integral_constant<int, width>;

/// Calls `use` with the `Width` for that batch. In double, a thread has no registers for more than one member.
template <class Real, class Use>
void with_group_width(int batch, const Use& use) {
  if constexpr (sizeof(Real) < sizeof(double)) {
    if (batch == 2) return use(Width<(on_gpu ? 2 : 4)>());
    if (batch > 2) return use(Width<4>());
  }
  use(Width<1>());
}

}  // namespace trefoil::detail
