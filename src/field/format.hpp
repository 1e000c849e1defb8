// What a field stores. A site has one or more parts (a link for each direction, say), each an item of a few reals.
#pragma once

#include "algebra/clover.hpp"
#include "algebra/eight_reals.hpp"
#include "algebra/precision.hpp"

namespace trefoil::detail {

enum class Item {
  link18,
  link12,
  link8,
  momentum,
  spinor,
  half_spinor,
  tensor,
  clover,
  clover_rest,  ///< what a function of K has beyond the form of K
  chiral_matrix,
  // The rest are dense matrices, whose size is known only at run time. They lie site by site.
  coarse_vector,  ///< one row
  coarse_matrix,  ///< a link or a site term, in panels
  basis,          ///< a chirality of the prolongator, in rows
};

TREFOIL_INLINE constexpr int stored_reals(Item item) {
  switch (item) {
    case Item::link18: return 18;
    case Item::link12: return 12;
    case Item::link8:
    case Item::clover_rest:
    case Item::momentum: return 8;
    case Item::spinor: return 24;
    case Item::half_spinor: return 12;
    case Item::tensor: return 9;
    case Item::clover: return 28;
    case Item::chiral_matrix: return 72;
    default: return 0;
  }
}

struct Format {
  Item item;
  Precision precision;

  [[nodiscard]] TREFOIL_INLINE constexpr bool is_compressed_link() const {
    return item == Item::link12 || item == Item::link8;
  }
  /// The reals of compressed links are within [-1, 1] as they are.
  [[nodiscard]] TREFOIL_INLINE constexpr bool has_scale() const {
    return precision == Precision::fixed16 && !is_compressed_link();
  }
  [[nodiscard]] TREFOIL_INLINE constexpr int data_bytes() const { return stored_reals(item) * real_bytes(precision); }
  [[nodiscard]] TREFOIL_INLINE constexpr int bytes() const { return data_bytes() + (has_scale() ? 4 : 0); }
  /// A GPU loads an item in the widest chunks that divide it. A CPU loads each real for several sites.
  [[nodiscard]] TREFOIL_INLINE constexpr int chunk_bytes(bool for_gpu) const {
    if (!for_gpu && precision != Precision::fixed16) return real_bytes(precision);
    int chunk = 16;
    while (data_bytes() % chunk != 0) chunk /= 2;
    return chunk;
  }
  [[nodiscard]] constexpr bool is_link() const { return item == Item::link18 || is_compressed_link(); }
  [[nodiscard]] constexpr bool is_site_major() const { return item >= Item::coarse_vector; }
  bool operator==(const Format&) const = default;
};

/// Converts between the stored reals of an item and the `Value` that kernels compute with.
template <Item item, class Real>
struct Codec;

template <class Real, int rows, int columns>
struct MatrixCodec {
  using Value = Matrix<Real, rows, columns>;
  using Reals = Array<Real, 2 * rows * columns>;

  static TREFOIL_INLINE Value decode(const Reals& r) {
    return tabulate<Real, rows, columns>([&](int i, int j) {
      const int k = 2 * (i * columns + j);
      return Complex<Real>{r[k], r[k + 1]};
    });
  }
  static TREFOIL_INLINE Reals encode(const Value& m) {
    Reals r;
    TREFOIL_UNROLL
    for (int k = 0; k < 2 * Value::size; ++k) r[k] = k % 2 == 0 ? m[k / 2].re : m[k / 2].im;
    return r;
  }
};

template <class Real>
struct Codec<Item::link18, Real> : MatrixCodec<Real, 3, 3> {};
template <class Real>
struct Codec<Item::spinor, Real> : MatrixCodec<Real, 4, 3> {};
template <class Real>
struct Codec<Item::half_spinor, Real> : MatrixCodec<Real, 2, 3> {};
template <class Real>
struct Codec<Item::chiral_matrix, Real> : MatrixCodec<Real, 6, 6> {};

template <class Real>
struct Codec<Item::link12, Real> {
  using Value = ColourMatrix<Real>;
  using TwoRows = MatrixCodec<Real, 2, 3>;

  static TREFOIL_INLINE Value decode(const Array<Real, 12>& r) {
    const Matrix<Real, 2, 3> top = TwoRows::decode(r);
    return stack(top, third_row(top));
  }
  static TREFOIL_INLINE Array<Real, 12> encode(const Value& u) { return TwoRows::encode(rows<2>(u, 0)); }
};

template <class Real>
struct Codec<Item::link8, Real> {
  using Value = ColourMatrix<Real>;

  static TREFOIL_INLINE Value decode(const Array<Real, 8>& r) { return from_eight_reals(r); }
  static TREFOIL_INLINE Array<Real, 8> encode(const Value& u) { return to_eight_reals(u); }
};

template <class Real>
struct Codec<Item::tensor, Real> {
  using Value = AntiHermitian<Real>;

  static TREFOIL_INLINE Value decode(const Array<Real, 9>& r) { return {r}; }
  static TREFOIL_INLINE Array<Real, 9> encode(const Value& w) { return w.reals; }
};

template <class Real>
struct Codec<Item::momentum, Real> {
  using Value = AntiHermitian<Real>;

  static TREFOIL_INLINE Value decode(const Array<Real, 8>& r) {
    return {{r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7], -r[6] - r[7]}};
  }
  static TREFOIL_INLINE Array<Real, 8> encode(const Value& p) {
    const Array<Real, 9>& r = p.reals;
    return {r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7]};
  }
};

template <class Real>
struct Codec<Item::clover_rest, Real> : Codec<Item::momentum, Real> {};

template <class Real>
struct Codec<Item::clover, Real> {
  using Value = CloverBlock<Real>;

  static TREFOIL_INLINE Value decode(const Array<Real, 28>& r) {
    Value block;
    TREFOIL_UNROLL
    for (int k = 0; k < 27; ++k) block.g[k / 9].reals[k % 9] = r[k];
    block.unit = r[27];
    return block;
  }
  static TREFOIL_INLINE Array<Real, 28> encode(const Value& block) {
    Array<Real, 28> r{};
    TREFOIL_UNROLL
    for (int k = 0; k < 27; ++k) r[k] = block.g[k / 9].reals[k % 9];
    r[27] = block.unit;
    return r;
  }
};

}  // namespace trefoil::detail
