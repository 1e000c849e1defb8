#pragma once

#include <string_view>

namespace trefoil::detail {

/// While it lives, a Kokkos profiling tool sees the phase "trefoil::" + name.
class Region {
 public:
  explicit Region(std::string_view name);
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region();
};

}  // namespace trefoil::detail
