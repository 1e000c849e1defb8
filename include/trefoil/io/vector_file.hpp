/// \file
/// Batches of spinors, such as multigrid's vectors, in a file that does not depend on the rank grid.
#pragma once

#include <filesystem>

#include "trefoil/field/fields.hpp"

namespace trefoil {

/// A failed write leaves an earlier file whole.
void write_vectors(const std::filesystem::path& path, const SpinorField<float>& vectors);

/// Verifies the extents and the checksums.
SpinorField<float> read_vectors(const Lattice& lattice, const std::filesystem::path& path);

}  // namespace trefoil
