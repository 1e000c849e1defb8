// Items as users see them: plain complex matrices, however a field holds them.
#pragma once

#include "field/accessor.hpp"

namespace trefoil::detail {

template <int r, int c>
TREFOIL_INLINE Matrix<double, r, c> plain(const Matrix<double, r, c>& m) {
  return m;
}
TREFOIL_INLINE ColourMatrix<double> plain(const AntiHermitian<double>& a) { return to_matrix(a); }
TREFOIL_INLINE ChiralMatrix<double> plain(const CloverBlock<double>& block) { return expand(block, 1, {1, 0}); }

template <class Any>
using PlainOf = decltype(plain(std::declval<typename Any::Value>()));

/// Keeps the part of the matrix that the field can hold.
template <class Any>
TREFOIL_INLINE void store_plain(const Any& field, const Point& x, int part, const PlainOf<Any>& item) {
  if constexpr (std::is_same_v<Any, AnyMomenta>) {
    field.store(x, part, su3_part(item));
  } else if constexpr (std::is_same_v<Any, AnyTensors>) {
    field.store(x, part, anti_hermitian_part(item));
  } else {
    field.store(x, part, item);
  }
}

}  // namespace trefoil::detail
