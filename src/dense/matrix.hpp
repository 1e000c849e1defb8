// How kernels read and write one dense matrix.
#pragma once

#include <cstddef>

#include "algebra/complex.hpp"
#include "algebra/fixed_point.hpp"
#include "algebra/precision.hpp"

namespace trefoil::detail {

/// Each chirality's colours are followed by zeros, up to whole tiles.
TREFOIL_INLINE constexpr int padded(int colours) { return (colours + 7) / 8 * 8; }

/// Where entry i of [chirality][colour] lies once each chirality is padded.
TREFOIL_INLINE int padded_index(int i, int colours) { return i < colours ? i : i - colours + padded(colours); }

/// Where a kernel finds matrices of one shape, some for each site.
struct MatrixArray {
  std::byte* begin;
  std::int64_t site_bytes;
  int matrix_bytes;
  int rows;
  int columns;

  [[nodiscard]] TREFOIL_INLINE std::byte* at(int site, int part) const {
    return begin + site * site_bytes + std::int64_t{part} * matrix_bytes;
  }
};

/// A complex number in memory, which a GPU moves with one instruction.
template <class Real>
struct alignas(2 * sizeof(Real)) Aligned {
  Complex<Real> z;

  [[nodiscard]] TREFOIL_INLINE Complex<Real> load() const {
    const Aligned whole = *this;
    return whole.z;
  }
};

/// What a thread computes with along a row, whose length is a multiple of 8.
template <class Stored, class Real = Computed<Stored>>
using RowLanes = std::conditional_t<std::is_same_v<Stored, Fixed16>, Real,
                                    std::conditional_t<(lanes_in<Wide<Real>> > 8), Pack<Real, 8>, Wide<Real>>>;

/// Successive complex numbers, one for each lane.
template <class Lanes, class Real>
TREFOIL_INLINE void store_lanes(Aligned<Real>* to, const Complex<Lanes>& z) {
  constexpr int size = lanes_in<Lanes>;
  if constexpr (size == 1) {
    *to = {z};
  } else {
    z.re.template shuffled<size>([](int k) { return k / 2 + k % 2 * size; }, z.im).store(to);
    z.re.template shuffled<size>([](int k) { return (k + size) / 2 + k % 2 * size; }, z.im).store(to + size / 2);
  }
}

enum class Order {
  rows,
  /// [column / 4][row][column % 4]. Threads that take a row each, and the lanes of a tile, then read neighbouring
  /// bytes.
  panels,
};

template <class Stored, Order order>
class Dense {
  static constexpr bool fixed = std::is_same_v<Stored, Fixed16>;
  using Real = Computed<Stored>;
  using Word = std::conditional_t<fixed, std::uint32_t, Complex<Real>>;
  struct alignas(sizeof(Word)) One {
    Word word;
  };
  struct alignas(16) Four {
    Array<Word, 4> words;
  };

 public:
  /// The matrix at `address`, of the shape of those in `like`.
  TREFOIL_INLINE Dense(const MatrixArray& like, std::byte* address)
      : words_(reinterpret_cast<One*>(address)), rows_(like.rows), columns_(like.columns) {
    if constexpr (fixed) scale_ = stored_scale();
  }
  TREFOIL_INLINE Dense(const MatrixArray& array, int site, int part) : Dense(array, array.at(site, part)) {}

  TREFOIL_INLINE Complex<Real> operator()(int i, int j) const {
    const One one = words_[index(i, j)];
    return decode(one.word);
  }

  /// Columns j to j + 3 of row i, for j a multiple of 4.
  [[nodiscard]] TREFOIL_INLINE Array<Complex<Real>, 4> four(int i, int j) const {
    const Four four = *reinterpret_cast<const Four*>(words_ + index(i, j));
    return {decode(four.words[0]), decode(four.words[1]), decode(four.words[2]), decode(four.words[3])};
  }

  /// The entries of row i from column j on, one for each lane.
  template <class Lanes>
  [[nodiscard]] TREFOIL_INLINE Complex<Lanes> along(int i, int j) const {
    constexpr int size = lanes_in<Lanes>;
    if constexpr (size == 1) {
      return (*this)(i, j);
    } else {
      static_assert(order == Order::rows);
      const Lanes first = Lanes::at(&entry(i, j));
      const Lanes second = Lanes::at(&entry(i, j + size / 2));
      return {first.template shuffled<size>([](int k) { return 2 * k; }, second),
              first.template shuffled<size>([](int k) { return 2 * k + 1; }, second)};
    }
  }

  /// Has a CPU fetch that row, which it will need soon.
  TREFOIL_INLINE void expect_row(int i) const {
    for (int j = 0; j < columns_; j += 8) prefetch(&entry(i, j));
  }

  TREFOIL_INLINE void store(int i, int j, const Word& word) const { words_[index(i, j)] = One{word}; }
  [[nodiscard]] TREFOIL_INLINE Word& entry(int i, int j) const { return words_[index(i, j)].word; }
  [[nodiscard]] TREFOIL_INLINE float& stored_scale() const {
    return *reinterpret_cast<float*>(words_ + rows_ * columns_);
  }

 private:
  [[nodiscard]] TREFOIL_INLINE int index(int i, int j) const {
    return order == Order::rows ? i * columns_ + j : (j & ~3) * rows_ + 4 * i + (j & 3);
  }
  [[nodiscard]] TREFOIL_INLINE Complex<Real> decode(const Word& word) const {
    if constexpr (fixed) {
      return {scale_ * from_fixed_point(word, 0), scale_ * from_fixed_point(word, 1)};
    } else {
      return word;
    }
  }

  One* words_;
  int rows_;
  int columns_;
  Real scale_ = 1;
};

template <class Stored>
using Rows = Dense<Stored, Order::rows>;
template <class Stored>
using Panels = Dense<Stored, Order::panels>;

}  // namespace trefoil::detail
