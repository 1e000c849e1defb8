// How kernels read and write fields, whatever their layout, precision and compression.
#pragma once

#include "field/layout.hpp"
#include "field/storage.hpp"

namespace trefoil::detail {

struct FormatKnown {};

/// A field whose format is known at compile time.
template <Item item, class StoredAs, class ComputedAs = Computed<StoredAs>>
struct Accessor {
  using Stored = StoredAs;
  using Real = ComputedAs;
  using Value = typename Codec<item, Real>::Value;
  Location location;

  Accessor() = default;
  /// On the host. It checks the format, unless the location is null.
  Accessor(const Location& field) : location(field) {  // NOLINT(google-explicit-constructor)
    if (!field.is_null()) check_type(field.format, {item, precision_of<Stored>});
  }
  /// In a kernel, which has looked at the format.
  TREFOIL_INLINE Accessor(const Location& field, FormatKnown) : location(field) {}

  [[nodiscard]] TREFOIL_INLINE Slab<item, Stored, Real> slab(int parity, int part) const {
    return Slab<item, Stored, Real>(location.begin(parity, part));
  }
  template <class Int>
  TREFOIL_INLINE auto operator()(const PointOf<Int>& x, int part = 0) const {
    return slab(x.parity, part)[location.index(x)];
  }
  /// The same, for an item that the launch reads once. In double, those would push the others out of the L2 cache;
  /// in less precision, enough of them stay there for the next launch.
  template <class Int>
  [[nodiscard]] TREFOIL_INLINE auto once(const PointOf<Int>& x, int part) const {
    constexpr Reuse reuse = std::is_same_v<Stored, double> ? Reuse::none : Reuse::likely;
    return slab(x.parity, part).template load<reuse>(location.index(x));
  }
  /// `x` is a site of the block.
  template <class Int>
  TREFOIL_INLINE void store(const PointOf<Int>& x, int part,
                            const typename Codec<item, Like<Real, Int>>::Value& value) const {
    slab(x.parity, part).store(x.index(), value);
  }
};

template <class Stored>
using Spinors = Accessor<Item::spinor, Stored>;
template <class Real>
using Momenta = Accessor<Item::momentum, Real>;
template <class Real>
using Tensors = Accessor<Item::tensor, Real>;
using FullLinks = Accessor<Item::link18, double>;
/// What they give for the sites of `Int`.
template <class Int>
using FullLink = ColourMatrix<Like<double, Int>>;

/// The links with 18 or 12 reals in that precision. Those in any other format are converted.
inline Field for_stencils(const Field& u, Precision precision) {
  return in_format(u, {u.data().format.item == Item::link18 ? Item::link18 : Item::link12, precision});
}

/// Calls `launch` with an accessor of those, for a stencil that reaches one site.
template <class Real, class Launch>
auto with_links(const Field& u, std::string_view user, const Launch& launch) {
  const Field links = for_stencils(u, precision_of<Real>);
  const Location location = reading(links, 1, user);
  if (location.format.item == Item::link18) return launch(Accessor<Item::link18, Real>{location});
  return launch(Accessor<Item::link12, Real>{location});
}

/// A field of any precision and of any of the given items. It branches on the format at each access, so that a
/// kernel that is not bound by instructions is compiled once.
template <class ComputedAs, Item first, Item... others>
struct AnyAccessor {
  using Real = ComputedAs;
  using Value = typename Codec<first, Real>::Value;
  template <class Int>
  using ValueFor = typename Codec<first, Like<Real, Int>>::Value;
  Location location;

  template <class Int>
  TREFOIL_FLAT ValueFor<Int> operator()(const PointOf<Int>& x, int part = 0) const {
    ValueFor<Int> value{};
    visit([&](const auto& field) { value = field(x, part); });
    return value;
  }
  template <class Int>
  TREFOIL_FLAT void store(const PointOf<Int>& x, int part, const ValueFor<Int>& value) const {
    visit([&](const auto& field) { field.store(x, part, value); });
  }

  template <class Use>
  TREFOIL_INLINE void visit(const Use& use) const {
    if constexpr (sizeof...(others) > 0) {
      if (location.format.item != first) return AnyAccessor<Real, others...>{location}.visit(use);
    }
    if constexpr (first != Item::momentum && first != Item::tensor) {
      if (location.format.precision == Precision::fixed16) return use(Accessor<first, Fixed16, Real>(location, {}));
    }
    if (location.format.precision == Precision::f64) return use(Accessor<first, double, Real>(location, {}));
    use(Accessor<first, float, Real>(location, {}));
  }
};

template <class Real>
using AnyLinksAs = AnyAccessor<Real, Item::link12, Item::link18, Item::link8>;
using AnyLinks = AnyLinksAs<double>;
using AnyMomenta = AnyAccessor<double, Item::momentum>;
using AnySpinors = AnyAccessor<double, Item::spinor>;
using AnyTensors = AnyAccessor<double, Item::tensor>;
using AnyClover = AnyAccessor<double, Item::clover>;
using AnyCloverRest = AnyAccessor<double, Item::clover_rest>;

}  // namespace trefoil::detail
