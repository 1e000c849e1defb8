// Kokkos Views, for code that includes no Kokkos header. TypedView of backend.hpp holds the View itself.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <numeric>

namespace trefoil::detail {

enum class Memory { device, pinned };

/// The value type of a View: char, std::uint32_t, float or double.
enum class Word { byte, u32, f32, f64 };

struct ViewShape {
  Word word;
  std::array<std::size_t, 5> extents;  ///< the last runs fastest
  Memory memory = Memory::device;

  [[nodiscard]] std::size_t bytes() const {
    const std::size_t size = word == Word::byte ? 1 : word == Word::f64 ? 8 : 4;
    return std::accumulate(extents.begin(), extents.end(), size, std::multiplies<>());
  }
  bool operator==(const ViewShape&) const = default;
};

struct AnyView {
  AnyView(const ViewShape& given, std::byte* begin) : shape(given), data(begin) {}
  virtual ~AnyView() = default;

  ViewShape shape;
  std::byte* data;
};

using ViewPtr = std::shared_ptr<const AnyView>;

/// A View of bytes that holds a table or a message.
template <class T>
using Buffer = std::shared_ptr<T[]>;

}  // namespace trefoil::detail
