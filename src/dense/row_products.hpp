// The inner loops of products with one vector, which take four entries of a row at a time. A CPU keeps those in vector
// registers, as they lie in memory.
#pragma once

#include "dense/matrix.hpp"

namespace trefoil::detail {

/// Four sums of products, one for each entry of such a run.
template <class Stored, class Real = Computed<Stored>, class Lanes = RowLanes<Stored>>
class FourSums {
  static constexpr int size = lanes_in<Lanes>;

 public:
  /// Adds conj(m(i, j + l)) z to sum l.
  template <class Matrix>
  TREFOIL_INLINE void add_conjugate(const Matrix& m, int i, int j, const Complex<Real>& z) {
    if constexpr (size == 1) {
      const auto entries = m.four(i, j);
      TREFOIL_UNROLL
      for (int l = 0; l < 4; ++l) {
        Complex<Real> sum = (*this)[l];
        add_product(sum, conj(entries[l]), z);
        reals_[2 * l] = sum.re;
        reals_[2 * l + 1] = sum.im;
      }
    } else {
      TREFOIL_UNROLL
      for (int k = 0; k < 8; k += size) {
        const Lanes a = Lanes::at(&m.entry(i, j + k / 2));
        reals_[k / size] = reals_[k / size] + a * (alternating(1, -1) * z.re) + swapped(a) * z.im;
      }
    }
  }

  /// Adds m(i, j + l) x(k, j + l) to the `total`.
  template <class Matrix>
  TREFOIL_INLINE void add(const Matrix& m, int i, const Rows<Real>& x, int k, int j) {
    if constexpr (size == 1) {
      const auto left = m.four(i, j);
      const auto right = x.four(k, j);
      Complex<Real> sum = total();
      TREFOIL_UNROLL
      for (int l = 0; l < 4; ++l) add_product(sum, left[l], right[l]);
      reals_[0] = sum.re;
      reals_[1] = sum.im;
    } else {
      TREFOIL_UNROLL
      for (int l = 0; l < 8; l += size) {
        const Lanes a = Lanes::at(&m.entry(i, j + l / 2));
        const Lanes b = Lanes::at(&x.entry(k, j + l / 2));
        const Lanes b_re = b.template shuffled<size>([](int lane) { return lane & -2; });
        const Lanes b_im = b.template shuffled<size>([](int lane) { return lane | 1; });
        reals_[l / size] = reals_[l / size] + (a * b_re + swapped(a) * (alternating(-1, 1) * b_im));
      }
    }
  }

  TREFOIL_INLINE Complex<Real> operator[](int l) const {
    return {lane_of(reals_[2 * l / size], 2 * l % size), lane_of(reals_[(2 * l + 1) / size], (2 * l + 1) % size)};
  }
  [[nodiscard]] TREFOIL_INLINE Complex<Real> total() const {
    if constexpr (size == 1) {
      return (*this)[0];
    } else {
      Lanes sum = reals_[0];
      for (int k = 1; k < 8 / size; ++k) sum += reals_[k];
      return sum_of_pairs(sum);
    }
  }

 private:
  static TREFOIL_INLINE Lanes alternating(Real even, Real odd) {
    return by_lane<Real, Lanes>([&](int lane) { return lane % 2 == 0 ? even : odd; });
  }
  template <class Pairs>
  static Pairs swapped(Pairs a) {
    return a.template shuffled<size>([](int lane) { return lane ^ 1; });
  }
  template <class Pairs>
  static Complex<Real> sum_of_pairs(Pairs a) {
    constexpr int half = lanes_in<Pairs> / 2;
    if constexpr (half == 1) {
      return {a[0], a[1]};
    } else {
      return sum_of_pairs(a.template part<0, half>() + a.template part<half, half>());
    }
  }

  Array<Lanes, 8 / size> reals_;  // it starts as zero if it is made with {}
};

}  // namespace trefoil::detail
