// Numbers as bytes, in either order.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <string>

namespace trefoil::detail {

template <class T>
T decode(const char* bytes, std::endian order) {
  std::array<char, sizeof(T)> raw{};
  std::copy_n(bytes, sizeof(T), raw.begin());
  if (order != std::endian::native) std::reverse(raw.begin(), raw.end());
  return std::bit_cast<T>(raw);
}

template <class T>
void append(std::string& bytes, T value, std::endian order = std::endian::little) {
  const auto raw = std::bit_cast<std::array<char, sizeof(T)>>(value);
  bytes.append(decode<std::array<char, sizeof(T)>>(raw.data(), order).data(), sizeof(T));
}

}  // namespace trefoil::detail
