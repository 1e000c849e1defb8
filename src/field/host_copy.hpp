#pragma once

#include <vector>

#include "field/storage.hpp"

namespace trefoil::detail {

/// The bytes of a tiled field on both parities, kept where they take none of a GPU's memory. Making one is collective.
class HostCopy {
 public:
  explicit HostCopy(const Field& field);

  /// Into a field of the same shape.
  void restore(Field& field) const;

 private:
  std::vector<std::byte> bytes_;
};

}  // namespace trefoil::detail
