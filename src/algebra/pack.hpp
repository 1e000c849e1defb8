// Vector instructions on a CPU. A Pack holds a number for each of several sites, and the algebra takes it for a real.
// A kernel that is written in Wide types runs on packs where TREFOIL_SIMD is defined, and on single sites elsewhere.
#pragma once

#include <cstring>
#include <type_traits>
#include <utility>

#include "exec/intrinsics.hpp"

namespace trefoil::detail {

// What stands in for a branch, on a single site.
TREFOIL_INLINE bool any(bool condition) { return condition; }
TREFOIL_INLINE bool all(bool condition) { return condition; }
template <class T>
TREFOIL_INLINE T select(bool condition, T a, T b) {
  return condition ? a : b;
}

#ifndef TREFOIL_SIMD
inline constexpr int pack_size = 1;

template <class T>
using Wide = T;
#else
/// As many doubles as a vector register holds.
#if defined(__AVX512F__)
inline constexpr int pack_size = 8;
#elif defined(__AVX__)
inline constexpr int pack_size = 4;
#else
inline constexpr int pack_size = 2;
#endif

template <class T, int size>
struct VectorOf {
  using Type [[gnu::vector_size(size * sizeof(T))]] = T;
};

template <class T>
struct Pack {
  using Vector = typename VectorOf<T, pack_size>::Type;
  /// The result of a comparison: all bits set where it holds.
  using Mask = Pack<int>;
  Vector lanes;

  Pack() = default;
  Pack(T x) : lanes(x - Vector{}) {}  // NOLINT(google-explicit-constructor): a number is the same on all sites
  Pack(Vector x) : lanes(x) {}        // NOLINT(google-explicit-constructor)

  /// The pack of `value(lane)`.
  template <class Value>
  static Pack of(const Value& value) {
    return [&]<int... lane>(std::integer_sequence<int, lane...>) { return Pack(Vector{value(lane)...}); }
    (std::make_integer_sequence<int, pack_size>());
  }

  T operator[](int lane) const { return lanes[lane]; }
  Pack operator-() const { return -lanes; }

#define TREFOIL_ARITHMETIC(op)                                                 \
  friend Pack operator op(Pack a, Pack b) { return Pack(a.lanes op b.lanes); } \
  friend Pack& operator op##=(Pack& a, Pack b) { return a = a op b; }
#define TREFOIL_COMPARISON(op)                                                          \
  friend Mask operator op(Pack a, Pack b) {                                             \
    return __builtin_convertvector(a.lanes op b.lanes, VectorOf<int, pack_size>::Type); \
  }
  // clang-format off
  TREFOIL_ARITHMETIC(+) TREFOIL_ARITHMETIC(-) TREFOIL_ARITHMETIC(*) TREFOIL_ARITHMETIC(/)
  TREFOIL_ARITHMETIC(&) TREFOIL_ARITHMETIC(|) TREFOIL_ARITHMETIC(>>)
  TREFOIL_COMPARISON(<) TREFOIL_COMPARISON(<=) TREFOIL_COMPARISON(>) TREFOIL_COMPARISON(>=) TREFOIL_COMPARISON(!=)
  // clang-format on
#undef TREFOIL_ARITHMETIC
#undef TREFOIL_COMPARISON
};

template <class T>
using Wide = Pack<T>;

inline bool any(Pack<int> condition) {
  int bits = 0;
  for (int lane = 0; lane < pack_size; ++lane) bits |= condition[lane];
  return bits != 0;
}
inline bool all(Pack<int> condition) { return !any(~condition.lanes); }

template <class T>
Pack<T> select(Pack<int> condition, Pack<T> a, Pack<T> b) {
  using Bits = typename VectorOf<std::conditional_t<sizeof(T) == 8, long long, int>, pack_size>::Type;
  return __builtin_convertvector(condition.lanes, Bits) ? a.lanes : b.lanes;
}
template <class T>
Pack<T> select(Pack<int> condition, T a, T b) {
  return select<T>(condition, Pack<T>(a), Pack<T>(b));
}

/// Sets `width` packs from that many reals of each lane. The lanes follow each other in two halves.
template <int width, class T>
void load_transposed(Pack<T>* to, const T* first_half, const T* second_half) {
  typename VectorOf<T, width * pack_size / 2>::Type a;
  decltype(a) b;
  memcpy(&a, first_half, sizeof(a));
  memcpy(&b, second_half, sizeof(b));
  const auto column = [&]<int i, int... lane>(std::integral_constant<int, i>, std::integer_sequence<int, lane...>) {
    return Pack<T>(__builtin_shufflevector(a, b, (lane * width + i)...));
  };
  [&]<int... i>(std::integer_sequence<int, i...>) {
    ((to[i] = column(std::integral_constant<int, i>(), std::make_integer_sequence<int, pack_size>())), ...);
  }
  (std::make_integer_sequence<int, width>());
}

/// The reverse.
template <int width, class T>
void store_transposed(T* first_half, T* second_half, const Pack<T>* from) {
  constexpr int half = pack_size / 2;
  [&]<int... k>(std::integer_sequence<int, k...>) {
    const typename VectorOf<T, width * half>::Type a{from[k % width][k / width]...};
    const decltype(a) b{from[k % width][half + k / width]...};
    memcpy(first_half, &a, sizeof(a));
    memcpy(second_half, &b, sizeof(b));
  }
  (std::make_integer_sequence<int, width * half>());
}

/// A matrix or other aggregate of packs of `Real`, from that of each lane.
template <class Whole, class Real, class Lane>
Whole from_lanes(const Lane& value) {
  constexpr int count = sizeof(Whole) / sizeof(Pack<Real>);
  Array<Array<Real, count>, pack_size> reals;
  for (int lane = 0; lane < pack_size; ++lane) reals[lane] = same_bits<Array<Real, count>>(value(lane));
  Array<Pack<Real>, count> packs;
  for (int k = 0; k < count; ++k) packs[k] = Pack<Real>::of([&](int lane) { return reals[lane][k]; });
  return same_bits<Whole>(packs);
}
#endif

/// `Real` for as many sites as `Int` has indices.
template <class Real, class Int>
using Like = std::conditional_t<std::is_same_v<Int, int>, Real, Wide<Real>>;

}  // namespace trefoil::detail
