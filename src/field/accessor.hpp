// How kernels read and write fields. This file alone knows the layout: [part][tile][chunk][lane], with a site to a
// lane, so that neighbouring threads touch neighbouring chunks.
#pragma once

#include "core/kokkos.hpp"
#include "field/storage.hpp"

namespace trefoil::detail {

/// Sites in a tile: a warp on a GPU, and one cache line of chunks on a CPU.
inline constexpr int lanes = on_gpu ? 32 : 4;
static_assert(site_alignment % lanes == 0);

/// The place of chunk 0 of a site, counted in chunks. Its next chunk is `lanes` further on.
TREFOIL_INLINE std::int64_t first_chunk(unsigned index, int chunks) {
  return static_cast<std::int64_t>(index / lanes) * (chunks * lanes) + index % lanes;
}

/// One part of a field, or one message: items by index, stored as `Stored` and handed out as `Real`.
template <Item item, class Stored, class Real = Stored>
class Slab {
  static constexpr int reals = stored_reals(item);
  static constexpr int width = Format{item, precision_of<Stored>}.chunk_bytes() / sizeof(Stored);
  struct alignas(width * sizeof(Stored)) Chunk {
    Array<Stored, width> values;
  };

 public:
  using Value = typename Codec<item, Real>::Value;

  TREFOIL_INLINE explicit Slab(std::byte* begin) : chunks_(reinterpret_cast<Chunk*>(begin)) {}

  TREFOIL_INLINE Value operator[](int index) const {
    const Chunk* from = chunks_ + first_chunk(index, reals / width);
    Array<Real, reals> r;
    TREFOIL_UNROLL
    for (int k = 0; k < reals; k += width, from += lanes) {
      const Chunk chunk = *from;
      TREFOIL_UNROLL
      for (int i = 0; i < width; ++i) r[k + i] = chunk.values[i];
    }
    return Codec<item, Real>::decode(r);
  }

  TREFOIL_INLINE void store(int index, const Value& value) const {
    Chunk* to = chunks_ + first_chunk(index, reals / width);
    const Array<Real, reals> r = Codec<item, Real>::encode(value);
    TREFOIL_UNROLL
    for (int k = 0; k < reals; k += width, to += lanes) {
      Chunk chunk;
      TREFOIL_UNROLL
      for (int i = 0; i < width; ++i) chunk.values[i] = static_cast<Stored>(r[k + i]);
      *to = chunk;
    }
  }

  /// Writes some of an item's reals, for kernels in which several threads make one item.
  template <int count>
  TREFOIL_INLINE void store_reals(int index, int first, const Array<Real, count>& r) const {
    Chunk* to = chunks_ + first_chunk(index, reals / width);
    TREFOIL_UNROLL
    for (unsigned i = 0; i < count; ++i) to[(first + i) / width * lanes].values[(first + i) % width] = r[i];
  }

 private:
  Chunk* chunks_;
};

/// A field whose format is known at compile time.
template <Item item, class Stored, class Computed = Stored>
struct Accessor {
  using Real = Computed;
  using Value = typename Codec<item, Real>::Value;
  Location location;

  [[nodiscard]] TREFOIL_INLINE Slab<item, Stored, Real> slab(int parity, int part) const {
    return Slab<item, Stored, Real>(location.begin(parity, part));
  }
  TREFOIL_INLINE Value operator()(const Point& x, int part = 0) const {
    return slab(x.parity, part)[location.index(x)];
  }
  TREFOIL_INLINE void store(const Site& x, int part, const Value& value) const {
    slab(x.parity, part).store(x.index(), value);
  }
};

template <class Real>
using Spinors = Accessor<Item::spinor, Real>;
template <class Real>
using Momenta = Accessor<Item::momentum, Real>;
template <class Real>
using Tensors = Accessor<Item::tensor, Real>;

/// Calls `launch` with the accessor that fits the format of the links.
template <class Real, class Launch>
auto with_links(const Location& links, const Launch& launch) {
  if (links.format.item == Item::link18) return launch(Accessor<Item::link18, Real>{links});
  return launch(Accessor<Item::link12, Real>{links});
}

/// A field of any precision and of any of the given items, seen in double. It branches on the format at each
/// access, so that kernels off the hot path are compiled once.
template <Item first, Item... others>
struct AnyAccessor {
  using Value = typename Codec<first, double>::Value;
  Location location;

  TREFOIL_INLINE Value operator()(const Point& x, int part = 0) const {
    Value value{};
    visit([&](const auto& field) { value = field(x, part); });
    return value;
  }
  TREFOIL_INLINE void store(const Site& x, int part, const Value& value) const {
    visit([&](const auto& field) { field.store(x, part, value); });
  }

  template <class Use>
  TREFOIL_INLINE void visit(const Use& use) const {
    if constexpr (sizeof...(others) > 0) {
      if (location.format.item != first) return AnyAccessor<others...>{location}.visit(use);
    }
    if (location.format.precision == Precision::f64) return use(Accessor<first, double>{location});
    use(Accessor<first, float, double>{location});
  }
};

using AnyLinks = AnyAccessor<Item::link18, Item::link12>;
using AnyMomenta = AnyAccessor<Item::momentum>;
using AnySpinors = AnyAccessor<Item::spinor>;

}  // namespace trefoil::detail
