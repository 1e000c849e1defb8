// What trefoil/kernels.hpp needs to launch a user's functor like one of the library's.
#pragma once

#include "field/field_use.hpp"
#include "field/launch.hpp"
#include "field/plain.hpp"

namespace trefoil::detail {

template <class Any>
struct UserItems {
  using Value = PlainOf<Any>;
  Any field;

  [[nodiscard]] TREFOIL_INLINE Value load(const Point& x, int part) const { return plain(field(x, part)); }
  TREFOIL_INLINE void store(const Point& x, int part, const Value& value) const { store_plain(field, x, part, value); }
};

using UserLinks = UserItems<AnyLinks>;
using UserSpinors = UserItems<AnySpinors>;
using UserMomenta = UserItems<AnyMomenta>;

template <class Stored>
UserLinks user_kind(const GaugeField<Stored>&);
template <class Real>
UserMomenta user_kind(const MomentumField<Real>&);
template <class Stored>
UserSpinors user_kind(const SpinorField<Stored>&);
template <class F>
using UserKind = decltype(user_kind(std::declval<F>()));

template <class Accessor>
struct Use : FieldUse {};

/// `body` with its first accessor filled in.
template <class Body, class Accessor>
struct Bound {
  Body body;
  Accessor accessor;

  template <class... Rest>
  TREFOIL_INLINE auto operator()(const Site& x, const Rest&... rest) const {
    return body(x, accessor, rest...);
  }
};

template <bool summed, class Body>
struct UserKernel {
  static constexpr LaunchShape shape = shapes::streaming;
  Body body;

  TREFOIL_INLINE auto operator()(const Site& x, int) const {
    if constexpr (summed) {
      return Array<double, 1>{body(x)};
    } else {
      body(x);
    }
  }
};

template <bool summed, class Body>
UserKernel<summed, Body> user_kernel(const char*, const Body& body) {
  return {body};
}

template <bool summed, class Body, class Accessor, class... Rest>
auto user_kernel(const char* label, const Body& body, const Use<Accessor>& use, const Rest&... rest) {
  return user_kernel<summed>(label, Bound<Body, Accessor>{body, Accessor(use.locate(label))}, rest...);
}

}  // namespace trefoil::detail
