// How the items of a tiled field lie in memory: [tile][chunk][lane], with a site to a lane, so that neighbouring
// threads touch neighbouring chunks. Scales of 16-bit items follow the chunks of their tile.
#pragma once

#include <algorithm>

#include "algebra/fixed_point.hpp"
#include "exec/backend.hpp"
#include "field/format.hpp"
#include "lattice/geometry.hpp"

namespace trefoil::detail {

/// Where one item lies.
class Place {
 public:
  TREFOIL_INLINE Place(std::byte* slab, Format format, unsigned index)
      : tile_(slab + static_cast<std::int64_t>(index / lanes) * (lanes * format.bytes())),
        lane_(index % lanes),
        data_bytes_(format.data_bytes()) {}

  template <class Chunk>
  [[nodiscard]] TREFOIL_INLINE Chunk& chunk(int k) const {
    return (reinterpret_cast<Chunk*>(tile_) + lane_)[k * lanes];
  }
  [[nodiscard]] TREFOIL_INLINE float& scale() const {
    return reinterpret_cast<float*>(tile_ + lanes * data_bytes_)[lane_];
  }

 private:
  std::byte* tile_;
  unsigned lane_;
  int data_bytes_;
};

template <class Word, int bytes>
struct alignas(bytes) ChunkOf {
  Array<Word, bytes / sizeof(Word)> words;
};

/// One part of a field, or one message: items by index, stored as `Stored` and handed out as `Real`.
template <Item item, class Stored, class Real = Computed<Stored>>
class Slab {
  static TREFOIL_INLINE constexpr Format format() { return {item, precision_of<Stored>}; }
  static constexpr bool fixed = std::is_same_v<Stored, Fixed16>;
  static constexpr bool scaled = format().has_scale();
  static constexpr int reals = stored_reals(item);
  static constexpr int chunks = format().data_bytes() / format().chunk_bytes();
  static constexpr int width = reals / chunks;
  using Chunk = ChunkOf<std::conditional_t<fixed, std::uint32_t, Stored>, format().chunk_bytes()>;

 public:
  using Value = typename Codec<item, Real>::Value;

  TREFOIL_INLINE explicit Slab(std::byte* begin) : begin_(begin) {}

  template <class Int>
  TREFOIL_INLINE auto operator[](const Int& index) const {
    return load<Reuse::likely>(index);
  }

  template <Reuse reuse>
  [[nodiscard]] TREFOIL_INLINE Value load(int index) const {
    const Place place(begin_, format(), index);
    return decode(scaled ? place.scale() : 1, [&](int k) { return fetch<reuse>(place.chunk<Chunk>(k)); });
  }

  /// The item at `index`, which begins with a shorter item of `other` if `replaced`. This chooses between addresses,
  /// so that it takes no branch and no more bytes than the item alone.
  template <Item shorter>
  [[nodiscard]] TREFOIL_INLINE Value with_head(int index, bool replaced, const Slab<shorter, Stored, Real>& other,
                                               int other_index) const {
    using Head = Slab<shorter, Stored, Real>;
    using Piece = typename Head::Chunk;
    constexpr int pieces = width / Head::width;
    const Place own(begin_, format(), index);
    const Place head(other.begin_, Head::format(), other_index);
    const Piece* first = replaced ? &head.chunk<Piece>(0) : reinterpret_cast<Piece*>(&own.chunk<Chunk>(0));
    return decode(scaled ? *(replaced ? &head.scale() : &own.scale()) : 1, [&](int k) {
      auto parts = same_bits<Array<Piece, pieces>>(Chunk(own.chunk<Chunk>(k)));
      TREFOIL_UNROLL
      for (int i = 0; i < pieces; ++i) {
        const int n = k * pieces + i;
        if (n < Head::chunks) parts[i] = first[replaced ? n * lanes : k * pieces * lanes + i];
      }
      return same_bits<Chunk>(parts);
    });
  }

  TREFOIL_INLINE void store(int index, const Value& value) const {
    store_reals(index, Codec<item, Real>::encode(value));
  }

  TREFOIL_INLINE void store_reals(int index, const Array<Real, reals>& r) const {
    const Place place(begin_, format(), index);
    [[maybe_unused]] float to_unit = 1;
    if constexpr (scaled) {
      const float scale = short_scale(largest_magnitude(r));
      place.scale() = scale;
      to_unit = scale > 1e-37F ? 1 / scale : 0;
    }
    TREFOIL_UNROLL
    for (int k = 0; k < chunks; ++k) {
      Chunk chunk{};
      TREFOIL_UNROLL
      for (int i = 0; i < width; ++i) {
        if constexpr (fixed) {
          chunk.words[i / 2] |= to_fixed_point(to_unit * static_cast<float>(r[k * width + i])) << (16 * (i % 2));
        } else {
          chunk.words[i] = static_cast<Stored>(r[k * width + i]);
        }
      }
      place.chunk<Chunk>(k) = chunk;
    }
  }

#ifdef TREFOIL_SIMD
  using WideValue = typename Codec<item, Pack<Real>>::Value;

  static constexpr int half = pack_size / 2;

  /// Mostly, each half of a pack lies side by side in a tile.
  static bool is_scattered(const Pack<int>& index) {
    return any(index != Pack<int>::of([&](int lane) { return (index[lane / half * half] & -half) + lane % half; }));
  }

  /// Fetches the tiles that the next pack will want. A stencil has more streams than the hardware follows well.
  TREFOIL_INLINE void prefetch_after(const Pack<int>& index) const {
    constexpr int sites = std::max(pack_size, lanes);
    constexpr int bytes = sites * format().bytes();
    const std::byte* next = begin_ + std::int64_t{index[half] / sites + 1} * bytes;
    TREFOIL_UNROLL
    for (int k = 0; k < bytes; k += 64) __builtin_prefetch(next + k, 0, 2);  // for reading, into L2
  }

  /// Scattered items are copied together first.
  template <Reuse>
  [[nodiscard]] WideValue load(const Pack<int>& index) const {
    if constexpr (!std::is_same_v<Stored, Real>) {
      return converted(index);
    } else {
      prefetch_after(index);
      Array<Array<Chunk, pack_size>, chunks> together;
      const bool scattered = is_scattered(index);
      if (scattered) gather(together, index);
      const Real* first = scattered ? together[0][0].words.values : &real(index[0], 0);
      const Real* second = scattered ? together[0][half].words.values : &real(index[half], 0);
      const int stride = width * (scattered ? pack_size : lanes);
      Array<Pack<Real>, reals> r;
      TREFOIL_UNROLL
      for (int k = 0; k < chunks; ++k) load_transposed<width>(&r[k * width], first + k * stride, second + k * stride);
      return Codec<item, Pack<Real>>::decode(r);
    }
  }

  TREFOIL_COLD void gather(Array<Array<Chunk, pack_size>, chunks>& together, const Pack<int>& index) const {
    for (int lane = 0; lane < pack_size; ++lane) {
      const Place place(begin_, format(), index[lane]);
      TREFOIL_UNROLL
      for (int k = 0; k < chunks; ++k) together[k][lane] = place.chunk<Chunk>(k);
    }
  }

  [[nodiscard]] TREFOIL_COLD WideValue converted(const Pack<int>& index) const {
    return from_lanes<WideValue, Real>([&](int lane) { return (*this)[index[lane]]; });
  }

  TREFOIL_FLAT void store(const Pack<int>& index, const WideValue& value) const {
    const Array<Pack<Real>, reals> packs = Codec<item, Pack<Real>>::encode(value);
    if constexpr (std::is_same_v<Stored, Real>) {
      prefetch_after(index);
      if (!is_scattered(index)) {
        TREFOIL_UNROLL
        for (int k = 0; k < reals; k += width)
          store_transposed<width>(&real(index[0], k), &real(index[half], k), &packs[k]);
        return;
      }
    }
    for (int lane = 0; lane < pack_size; ++lane) {
      Array<Real, reals> r;
      TREFOIL_UNROLL
      for (int k = 0; k < reals; ++k) r[k] = packs[k][lane];
      store_reals(index[lane], r);
    }
  }
#endif

  /// One real of an item in double or single, for kernels in which several threads share an item.
  [[nodiscard]] TREFOIL_INLINE Stored& real(int index, unsigned k) const {
    return Place(begin_, format(), index).chunk<Chunk>(k / width).words[k % width];
  }

 private:
  template <Item, class, class>
  friend class Slab;

  template <class Load>
  static TREFOIL_INLINE Value decode([[maybe_unused]] float scale, const Load& load_chunk) {
    Array<Real, reals> r;
    TREFOIL_UNROLL
    for (int k = 0; k < chunks; ++k) {
      const Chunk chunk = load_chunk(k);
      TREFOIL_UNROLL
      for (int i = 0; i < width; ++i) {
        if constexpr (fixed) {
          r[k * width + i] = from_fixed_point(chunk.words[i / 2], i % 2, scale);
        } else {
          r[k * width + i] = static_cast<Real>(chunk.words[i]);
        }
      }
    }
    return Codec<item, Real>::decode(r);
  }

  std::byte* begin_;
};

}  // namespace trefoil::detail
