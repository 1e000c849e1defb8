// Precisions as values, and the way from those to types.
#pragma once

#include <type_traits>

#include "exec/portability.hpp"
#include "trefoil/algebra/precision.hpp"

namespace trefoil::detail {

enum class Precision { f64, f32, fixed16 };

template <class Stored>
inline constexpr Precision precision_of = std::is_same_v<Stored, double>  ? Precision::f64
                                          : std::is_same_v<Stored, float> ? Precision::f32
                                                                          : Precision::fixed16;

/// What kernels compute in.
template <class Stored>
using Computed = std::conditional_t<std::is_same_v<Stored, double>, double, float>;

TREFOIL_INLINE constexpr int real_bytes(Precision precision) { return 8 >> static_cast<int>(precision); }

constexpr Precision computed(Precision stored) { return stored == Precision::f64 ? stored : Precision::f32; }

/// Calls `use` with a value of the type that has this precision.
template <class Use>
auto with_stored(Precision precision, const Use& use) {
  switch (precision) {
    case Precision::f64: return use(double{});
    case Precision::f32: return use(float{});
    default: return use(Fixed16{});
  }
}

/// Calls `use` with a value of the type that is computed with.
template <class Use>
auto with_real(Precision precision, const Use& use) {
  return precision == Precision::f64 ? use(double{}) : use(float{});
}

}  // namespace trefoil::detail
