#pragma once

#include <array>
#include <span>
#include <vector>

#include "field/storage.hpp"

namespace trefoil::detail {

///@{
/// The bytes as they are stored: all of a site-major field, or one parity of a tiled one. Both wait for the copy.
void get_bytes(std::span<std::byte> host, const Field& field, int parity = 0);
void set_bytes(Field& field, std::span<const std::byte> host, int parity = 0);
///@}

/// The bytes of a tiled field on both parities, kept where they take none of a GPU's memory. Making one is collective.
class HostCopy {
 public:
  explicit HostCopy(const Field& field);

  /// Takes the bytes of another field of the same shape. A new copy would take several times as long, for its pages.
  void store(const Field& field);
  /// Into a field of the same shape.
  void restore(Field& field) const;

 private:
  std::array<std::vector<std::byte>, 2> by_parity_;
};

}  // namespace trefoil::detail
