#include "dense/dense.hpp"
#include "exec/backend.hpp"
#include "trefoil/core/error.hpp"

namespace trefoil {

bool has_tensor_cores() { return detail::compiled_for_tensor_cores; }

void detail::require_product(TileProduct product) {
  if (product != TileProduct::tensor_cores || has_tensor_cores()) return;
  throw Error("this build has no tensor cores: they need a CUDA Kokkos for Ampere or later");
}

}  // namespace trefoil
