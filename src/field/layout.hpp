// How the items of a tiled field lie in memory: [tile][chunk][lane], with a site to a lane, so that neighbouring
// threads touch neighbouring chunks. Scales of 16-bit items follow the chunks of their tile.
#pragma once

#include "algebra/fixed_point.hpp"
#include "exec/backend.hpp"
#include "field/format.hpp"
#include "field/packed_tiles.hpp"
#include "lattice/geometry.hpp"

namespace trefoil::detail {

TREFOIL_INLINE constexpr int lanes_of(Format format) { return tile_sites(real_bytes(format.precision)); }

/// Where one item lies.
class Place {
 public:
  TREFOIL_INLINE Place(std::byte* slab, Format format, unsigned index)
      : tile_(slab + static_cast<std::int64_t>(index / lanes_of(format)) * (lanes_of(format) * format.bytes())),
        lane_(index % lanes_of(format)),
        format_(format) {}

  template <class Chunk>
  [[nodiscard]] TREFOIL_INLINE Chunk& chunk(int k) const {
    return (reinterpret_cast<Chunk*>(tile_) + lane_)[k * lanes_of(format_)];
  }
  [[nodiscard]] TREFOIL_INLINE float& scale() const {
    return reinterpret_cast<float*>(tile_ + lanes_of(format_) * format_.data_bytes())[lane_];
  }

 private:
  std::byte* tile_;
  unsigned lane_;
  Format format_;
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
  static constexpr int chunks = format().data_bytes() / format().chunk_bytes(on_gpu);
  static constexpr int width = reals / chunks;
  static constexpr int lanes = lanes_of(format());
  using Chunk = ChunkOf<std::conditional_t<fixed, std::uint32_t, Stored>, format().chunk_bytes(on_gpu)>;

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
    const Array<Real, reals> r = Codec<item, Real>::encode(value);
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
  template <int size>
  using Values = typename Codec<item, Pack<Real, size>>::Value;
  /// Whether items are decoded for a whole pack at once.
  static constexpr bool is_packed = !fixed && item != Item::link8;

  template <Reuse, int size>
  [[nodiscard]] Values<size> load(const Pack<int, size>& index) const {
    if constexpr (is_packed) {
      return Codec<item, Pack<Real, size>>::decode(PackedTiles<Stored, reals>(begin_).template load<Real>(index));
    } else {
      return load_lanes(index);
    }
  }

  template <int size>
  void store(const Pack<int, size>& index, const Values<size>& value) const {
    if constexpr (is_packed) {
      PackedTiles<Stored, reals>(begin_).store(index, Codec<item, Pack<Real, size>>::encode(value));
    } else {
      store_lanes(index, value);
    }
  }

  template <int size>
  [[nodiscard]] TREFOIL_COLD Values<size> load_lanes(const Pack<int, size>& index) const {
    return from_lanes<Values<size>, Real, size>([&](int lane) { return (*this)[index[lane]]; });
  }

  template <int size>
  TREFOIL_COLD void store_lanes(const Pack<int, size>& index, const Values<size>& value) const {
    for (int lane = 0; lane < size; ++lane) store(index[lane], in_lane<Value, Real, size>(value, lane));
  }
#endif

  /// Sets the reals of an item in double or single from `first` on, for kernels in which several threads share an item.
  template <class Int, int count>
  TREFOIL_INLINE void store_reals(const Int& index, int first, const Array<Like<Real, Int>, count>& r) const {
    if constexpr (lanes_in<Int> == 1) {
      TREFOIL_UNROLL
      for (int k = 0; k < count; ++k) real(index, first + k) = r[k];
    } else {
      PackedTiles<Stored, reals>(begin_).store(index, r, first);
    }
  }

  /// One real of such an item.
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
