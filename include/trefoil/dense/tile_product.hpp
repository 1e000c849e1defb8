#pragma once

namespace trefoil {

/// How multigrid multiplies its dense matrices. Both ways reach the precision that is computed in.
enum class TileProduct {
  automatic,     ///< tensor cores if there are any
  portable,      ///< ordinary arithmetic, on any backend
  tensor_cores,  ///< an error where there are none
};

/// Whether the library was built for an NVIDIA GPU with double and TF32 tensor cores: Ampere or later.
bool has_tensor_cores();

}  // namespace trefoil
