#include "exec/region.hpp"

#include "exec/backend.hpp"

namespace trefoil::detail {

Region::Region(std::string_view name) {
  if (Kokkos::Profiling::profileLibraryLoaded()) Kokkos::Profiling::pushRegion("trefoil::" + std::string(name));
}

Region::~Region() {
  if (Kokkos::Profiling::profileLibraryLoaded()) Kokkos::Profiling::popRegion();
}

}  // namespace trefoil::detail
