// This file alone knows how items lie in memory: [tile][chunk][lane], with a site to a lane, so that neighbouring
// threads touch neighbouring chunks. Scales of 16-bit items follow the chunks of their tile.
#pragma once

#include "core/kokkos.hpp"
#include "field/fixed_point.hpp"
#include "field/format.hpp"
#include "lattice/geometry.hpp"

namespace trefoil::detail {

/// Sites in a tile: a warp on a GPU, and one cache line of chunks on a CPU.
inline constexpr int lanes = on_gpu ? 32 : 4;
static_assert(site_alignment % lanes == 0);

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

  TREFOIL_INLINE Value operator[](int index) const {
    const Place place(begin_, format(), index);
    const Real scale = scaled ? place.scale() : 1;
    Array<Real, reals> r;
    TREFOIL_UNROLL
    for (int k = 0; k < chunks; ++k) {
      const Chunk chunk = place.chunk<Chunk>(k);
      TREFOIL_UNROLL
      for (int i = 0; i < width; ++i) {
        if constexpr (fixed) {
          r[k * width + i] = scale * from_fixed_point(chunk.words[i / 2], i % 2);
        } else {
          r[k * width + i] = static_cast<Real>(chunk.words[i]);
        }
      }
    }
    return Codec<item, Real>::decode(r);
  }

  TREFOIL_INLINE void store(int index, const Value& value) const {
    const Place place(begin_, format(), index);
    const Array<Real, reals> r = Codec<item, Real>::encode(value);
    [[maybe_unused]] float to_unit = 1;
    if constexpr (scaled) {
      const float scale = largest_magnitude(r);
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

  /// Writes some of an item's reals, for kernels in which several threads make one item.
  template <int count>
  TREFOIL_INLINE void store_reals(int index, unsigned first, const Array<Stored, count>& r) const {
    const Place place(begin_, format(), index);
    TREFOIL_UNROLL
    for (int i = 0; i < count; ++i) place.chunk<Chunk>((first + i) / width).words[(first + i) % width] = r[i];
  }

 private:
  std::byte* begin_;
};

}  // namespace trefoil::detail
