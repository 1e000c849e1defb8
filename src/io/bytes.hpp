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

/// Returns the end of what it wrote.
template <class T>
char* encode(char* bytes, T value, std::endian order) {
  const auto raw = std::bit_cast<std::array<char, sizeof(T)>>(value);
  return order == std::endian::native ? std::copy(raw.begin(), raw.end(), bytes)
                                      : std::reverse_copy(raw.begin(), raw.end(), bytes);
}

template <class T>
void append(std::string& bytes, T value, std::endian order = std::endian::little) {
  bytes.resize(bytes.size() + sizeof(T));
  encode(&bytes[bytes.size() - sizeof(T)], value, order);
}

}  // namespace trefoil::detail
