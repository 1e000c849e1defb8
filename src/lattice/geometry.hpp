// Index arithmetic on one rank's block. Sites are numbered with x fastest; on each parity, half that number is the
// site's index. Local extents are even, so local coordinates give the global parity.
#pragma once

#include <cstdint>

#include "algebra/pack.hpp"

namespace trefoil::detail {

inline constexpr int max_radius = 3;

/// Parts of fields and messages are padded to a multiple of this many sites, which is whole tiles on every backend.
inline constexpr int site_alignment = 32;

constexpr int aligned_sites(int sites) { return (sites + site_alignment - 1) / site_alignment * site_alignment; }

/// Division of numbers in [0, 2^31) as a multiplication and a shift.
class Divisor {
 public:
  explicit Divisor(int value = 1) : value_(value) {
    while ((std::int64_t{1} << (shift_ - 31)) < value) ++shift_;
    multiplier_ = static_cast<std::uint32_t>(((std::uint64_t{1} << shift_) + value - 1) / value);
  }

  [[nodiscard]] TREFOIL_INLINE int value() const { return value_; }

  /// Returns n % value, and leaves n / value in n.
  TREFOIL_INLINE int split(int& n) const {
    const auto quotient = static_cast<int>(std::uint64_t{static_cast<std::uint32_t>(n)} * multiplier_ >> shift_);
    const int remainder = n - quotient * value_;
    n = quotient;
    return remainder;
  }
#ifdef TREFOIL_SIMD
  /// In double, since vectors lack the wide product. The half keeps the quotient clear of whole numbers.
  template <int size>
  Pack<int, size> split(Pack<int, size>& n) const {
    using Doubles = typename VectorOf<double, size>::Type;
    const Doubles quotient = (__builtin_convertvector(n.lanes, Doubles) + 0.5) * (1.0 / value_);
    const Pack<int, size> old = n;
    n = __builtin_convertvector(quotient, typename Pack<int, size>::Vector);
    return old - n * value_;
  }
#endif

 private:
  int value_;
  int shift_ = 31;
  std::uint32_t multiplier_;
};

/// A site, or a step from one. Steps in different directions add. `Int` is int, or a pack of them.
template <class Int>
struct PointOf {
  Int number;   ///< in the block, wrapped around it
  Int padded;   ///< in the block grown by max_radius on every side, not wrapped
  Int crossed;  ///< bit mu is set if the point lies beyond the block in direction mu
  int parity;

  [[nodiscard]] TREFOIL_INLINE Int index() const { return number >> 1; }
  /// The periodic image inside the block.
  [[nodiscard]] TREFOIL_INLINE PointOf wrapped() const { return {number, 0, 0, parity}; }
  [[nodiscard]] TREFOIL_INLINE PointOf<int> in_lane(int lane) const {
    return {lane_of(number, lane), lane_of(padded, lane), lane_of(crossed, lane), parity};
  }
  /// 1, but 0 in the lanes that only repeat the last site of a parity. A parity has a multiple of 8 sites.
  template <class Real>
  [[nodiscard]] TREFOIL_INLINE Like<Real, Int> counts() const {
    return by_lane<Real, Int>([&](int lane) { return Real(lane < 8 || lane_of(number, lane) != lane_of(number, 7)); });
  }
};

template <class Int>
TREFOIL_INLINE PointOf<Int> operator+(const PointOf<Int>& a, const PointOf<Int>& b) {
  return {a.number + b.number, a.padded + b.padded, a.crossed | b.crossed, a.parity ^ b.parity};
}

struct Geometry {
  Array<int, 4> extent;
  Array<int, 4> stride;
  Array<int, 4> padded_stride;
  Array<int, 4> origin;
  Array<int, 4> global_extent;
  Array<Divisor, 3> divisor;  ///< by the extents in x, y and z
  int half_volume;
};

/// A site of the block, with its coordinates: what a kernel is called with.
template <class Int>
class SiteOf : public PointOf<Int> {
 public:
  TREFOIL_INLINE SiteOf(const Geometry& geometry, int site_parity, Int site_index)
      : PointOf<Int>{2 * site_index, 0, 0, site_parity}, geometry_(geometry) {
    Int rest = this->number;
    TREFOIL_UNROLL
    for (int mu = 0; mu < 3; ++mu) x_[mu] = geometry.divisor[mu].split(rest);
    x_[3] = rest;
    const Int odd = (site_parity + x_[1] + x_[2] + x_[3]) & 1;
    x_[0] += odd;
    this->number += odd;
    TREFOIL_UNROLL
    for (int mu = 0; mu < 4; ++mu) this->padded += (x_[mu] + max_radius) * geometry.padded_stride[mu];
  }

  [[nodiscard]] TREFOIL_INLINE Int coordinate(int mu) const { return pick(x_, mu); }
  [[nodiscard]] TREFOIL_INLINE Int global_coordinate(int mu) const {
    return pick(geometry_.origin, mu) + coordinate(mu);
  }
  /// The step to x + by mu. `by` is at most the local extent in size.
  [[nodiscard]] TREFOIL_INLINE PointOf<Int> step(int mu, int by) const {
    const int extent = pick(geometry_.extent, mu);
    const auto leaves = by > 0 ? coordinate(mu) + by >= extent : coordinate(mu) + by < 0;
    const int wrap = by > 0 ? -extent : extent;
    return {select(leaves, by + wrap, by) * pick(geometry_.stride, mu), by * pick(geometry_.padded_stride, mu),
            select(leaves, 1 << mu, 0), by & 1};
  }

  /// Bit mu is set if the site lies in the first or the last slice of direction mu.
  [[nodiscard]] TREFOIL_INLINE Int faces() const {
    Int bits = 0;
    TREFOIL_UNROLL
    for (int mu = 0; mu < 4; ++mu) bits |= step(mu, 1).crossed | step(mu, -1).crossed;
    return bits;
  }

  /// The site's index among those of its parity in its slice of direction mu.
  [[nodiscard]] TREFOIL_INLINE Int face_index(int mu) const {
    Int n = 0;
    TREFOIL_UNROLL
    for (int nu = 3; nu >= 0; --nu) n = nu == mu ? n : n * geometry_.extent[nu] + x_[nu];
    return n >> 1;
  }

  /// x + X (y + Y (z + Z t)) in global coordinates.
  [[nodiscard]] TREFOIL_INLINE std::int64_t global_number(int lane = 0) const {
    std::int64_t n = 0;
    TREFOIL_UNROLL
    for (int mu = 3; mu >= 0; --mu) n = n * geometry_.global_extent[mu] + geometry_.origin[mu] + lane_of(x_[mu], lane);
    return n;
  }

 private:
  const Geometry& geometry_;
  Array<Int, 4> x_{};
};

using Point = PointOf<int>;
using Site = SiteOf<int>;
/// As many as a kernel takes at a time that computes in `Real`.
template <class Real>
using WidePoint = PointOf<Like<int, Wide<Real>>>;
template <class Real>
using WideSite = SiteOf<Like<int, Wide<Real>>>;

}  // namespace trefoil::detail
