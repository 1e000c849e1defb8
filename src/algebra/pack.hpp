// Vector instructions on a CPU. A Pack holds a number for each of several sites, and the algebra takes it for a real.
// A kernel that is written in Wide types runs on packs where TREFOIL_SIMD is defined, and on single sites elsewhere.
#pragma once

#include <cmath>
#include <cstring>
#include <type_traits>
#include <utility>

#include "core/vector_bytes.hpp"
#include "exec/intrinsics.hpp"

namespace trefoil::detail {

template <class T, int size>
struct Pack;

/// For how many sites a type holds a number.
template <class T>
inline constexpr int lanes_in = 1;
template <class T, int size>
inline constexpr int lanes_in<Pack<T, size>> = size;

/// `T` for as many sites as `Other` has.
template <class T, class Other>
using Like = std::conditional_t<lanes_in<Other> == 1, T, Pack<T, lanes_in<Other>>>;

/// The pack of `value(lane)`.
template <class T, class Other, class Value>
TREFOIL_INLINE Like<T, Other> by_lane(const Value& value) {
  if constexpr (lanes_in<Other> == 1) {
    return value(0);
  } else {
    return Like<T, Other>::of(value);
  }
}

///@{
/// Successive numbers in memory, one for each lane.
template <class Lanes, class T>
TREFOIL_INLINE Lanes load_pack(const T* from) {
  if constexpr (lanes_in<Lanes> == 1) {
    return *from;
  } else {
    return Lanes::at(from);
  }
}
template <class Lanes, class T>
TREFOIL_INLINE void store_pack(T* to, const Lanes& x) {
  if constexpr (lanes_in<Lanes> == 1) {
    *to = x;
  } else {
    x.store(to);
  }
}
///@}

// On a single site, these stand in for what packs do in place of a branch, and across their lanes.
TREFOIL_INLINE bool any(bool condition) { return condition; }
TREFOIL_INLINE bool all(bool condition) { return condition; }
template <class Condition>
TREFOIL_INLINE Condition both(Condition a, Condition b) {
  return a & b;
}
template <class T>
TREFOIL_INLINE T select(bool condition, T a, T b) {
  return condition ? a : b;
}
template <class T>
TREFOIL_INLINE T lane_of(T x, int) {
  return x;
}
template <class T>
TREFOIL_INLINE T sum_of_lanes(T x) {
  return x;
}
template <class Real>
TREFOIL_INLINE Real square_root(Real x) {
  return std::sqrt(x);
}

#ifndef TREFOIL_SIMD
template <class Real>
using Wide = Real;
#else
template <class T, int size>
struct VectorOf {
  using Type [[gnu::vector_size(size * sizeof(T))]] = T;
  /// A memcpy would do too, but GCC then moves the numbers through the stack as integers.
  struct [[gnu::packed, gnu::may_alias]] InMemory {
    Type lanes;
  };
};

template <class T, int size>
struct Pack {
  using Vector = typename VectorOf<T, size>::Type;
  /// The result of a comparison: all bits set where it holds.
  using Mask = Pack<int, size>;
  Vector lanes;

  Pack() = default;
  Pack(T x) : lanes(x - Vector{}) {}  // NOLINT(google-explicit-constructor): a number is the same on all sites
  Pack(Vector x) : lanes(x) {}        // NOLINT(google-explicit-constructor)

  template <class Value>
  static Pack of(const Value& value) {
    return [&]<int... lane>(std::integer_sequence<int, lane...>) { return Pack(Vector{value(lane)...}); }
    (std::make_integer_sequence<int, size>());
  }
  static Pack at(const void* address) {
    return static_cast<const typename VectorOf<T, size>::InMemory*>(address)->lanes;
  }
  void store(void* address) const { static_cast<typename VectorOf<T, size>::InMemory*>(address)->lanes = lanes; }

  template <class Other>
  [[nodiscard]] Pack<Other, size> as() const {
    return __builtin_convertvector(lanes, typename VectorOf<Other, size>::Type);
  }
  /// `count` lanes, of which lane k is lane `source(k)` of this pack. Beyond its own come those of `next`.
  template <int count, class Source>
  [[nodiscard]] Pack<T, count> shuffled(Source, Pack next = {}) const {
    return [&]<int... lane>(std::integer_sequence<int, lane...>) {
      return Pack<T, count>(__builtin_shufflevector(lanes, next.lanes, Source()(lane)...));
    }
    (std::make_integer_sequence<int, count>());
  }
  template <int first, int count>
  [[nodiscard]] Pack<T, count> part(Pack next = {}) const {
    return shuffled<count>([](int lane) { return first + lane; }, next);
  }

  T operator[](int lane) const { return lanes[lane]; }
  Pack operator-() const { return -lanes; }
  Mask operator!() const { return *this == 0; }

#define TREFOIL_ARITHMETIC(op)                                                 \
  friend Pack operator op(Pack a, Pack b) { return Pack(a.lanes op b.lanes); } \
  friend Pack& operator op##=(Pack& a, Pack b) { return a = a op b; }
#define TREFOIL_COMPARISON(op)                                                              \
  friend Mask operator op(Pack a, Pack b) {                                                 \
    return __builtin_convertvector(a.lanes op b.lanes, typename VectorOf<int, size>::Type); \
  }
  // clang-format off
  TREFOIL_ARITHMETIC(+) TREFOIL_ARITHMETIC(-) TREFOIL_ARITHMETIC(*) TREFOIL_ARITHMETIC(/)
  TREFOIL_ARITHMETIC(&) TREFOIL_ARITHMETIC(|) TREFOIL_ARITHMETIC(>>)
  TREFOIL_COMPARISON(<) TREFOIL_COMPARISON(<=) TREFOIL_COMPARISON(>) TREFOIL_COMPARISON(>=)
  TREFOIL_COMPARISON(==) TREFOIL_COMPARISON(!=)
  // clang-format on
#undef TREFOIL_ARITHMETIC
#undef TREFOIL_COMPARISON
};

/// As many as a vector register holds.
template <class Real>
using Wide = Pack<Real, vector_bytes / sizeof(Real)>;

template <int size>
bool any(Pack<int, size> condition) {
  if constexpr (size == 2) {
    return same_bits<std::uint64_t>(condition) != 0;
  } else {
    return any(condition.template part<0, size / 2>() | condition.template part<size / 2, size / 2>());
  }
}
template <int size>
bool all(Pack<int, size> condition) {
  return !any(!condition);
}

template <class T, int size>
Pack<T, size> select(Pack<int, size> condition, Pack<T, size> a, Pack<T, size> b) {
  return condition.template as<std::conditional_t<sizeof(T) == 8, long long, int>>().lanes ? a.lanes : b.lanes;
}
template <class T, int size>
requires std::is_arithmetic_v<T> Pack<T, size> select(Pack<int, size> condition, T a, T b) {
  return select(condition, Pack<T, size>(a), Pack<T, size>(b));
}

template <class T, int size>
T lane_of(Pack<T, size> x, int lane) {
  return x[lane];
}

template <class T, int size>
T sum_of_lanes(Pack<T, size> x) {
  if constexpr (size == 2) {
    return x[0] + x[1];
  } else {
    return sum_of_lanes(x.template part<0, size / 2>() + x.template part<size / 2, size / 2>());
  }
}

template <class Real, int size>
Pack<Real, size> square_root(Pack<Real, size> x) {
  return Pack<Real, size>::of([&](int lane) { return std::sqrt(x[lane]); });
}

/// A matrix or other aggregate of packs of `Real`, from that of each lane.
template <class Whole, class Real, int size, class Lane>
Whole from_lanes(const Lane& value) {
  constexpr int count = sizeof(Whole) / sizeof(Pack<Real, size>);
  Array<Array<Real, count>, size> reals;
  for (int lane = 0; lane < size; ++lane) reals[lane] = same_bits<Array<Real, count>>(value(lane));
  Array<Pack<Real, size>, count> packs;
  for (int k = 0; k < count; ++k) packs[k] = Pack<Real, size>::of([&](int lane) { return reals[lane][k]; });
  return same_bits<Whole>(packs);
}

/// The reverse, for one lane.
template <class Single, class Real, int size, class Whole>
Single in_lane(const Whole& whole, int lane) {
  constexpr int count = sizeof(Single) / sizeof(Real);
  const auto* packs = reinterpret_cast<const Pack<Real, size>*>(&whole);
  Array<Real, count> reals;
  for (int k = 0; k < count; ++k) reals[k] = packs[k][lane];
  return same_bits<Single>(reals);
}
#endif

/// `value(n)` for each lane's n. It is called only once if they are all the same, as they mostly are.
template <class Int, class Value>
TREFOIL_INLINE Like<double, Int> for_each_of(const Int& n, const Value& value) {
  if (lanes_in<Int> == 1 || all(n == lane_of(n, 0))) return value(lane_of(n, 0));
  return by_lane<double, Int>([&](int lane) { return value(lane_of(n, lane)); });
}

}  // namespace trefoil::detail
