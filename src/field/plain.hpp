// Items as users see them: plain complex matrices, however a field holds them.
#pragma once

#include "field/accessor.hpp"

namespace trefoil::detail {

template <class Real, int r, int c>
TREFOIL_INLINE Matrix<Real, r, c> plain(const Matrix<Real, r, c>& m) {
  return m;
}
template <class Real>
TREFOIL_INLINE ColourMatrix<Real> plain(const AntiHermitian<Real>& a) {
  return to_matrix(a);
}
TREFOIL_INLINE ChiralMatrix<double> plain(const CloverBlock<double>& block) { return expand(block, 1, {1, 0}); }

template <class Any, class Int = int>
using PlainOf = decltype(plain(std::declval<typename Any::template ValueFor<Int>>()));

/// Keeps the part of the matrix that the field can hold.
template <class Any, class Int>
TREFOIL_INLINE void store_plain(const Any& field, const PointOf<Int>& x, int part, const PlainOf<Any, Int>& item) {
  if constexpr (std::is_same_v<Any, AnyMomenta>) {
    field.store(x, part, su3_part(item));
  } else if constexpr (std::is_same_v<Any, AnyTensors>) {
    field.store(x, part, anti_hermitian_part(item));
  } else {
    field.store(x, part, item);
  }
}

}  // namespace trefoil::detail
