// How a CPU moves packs between its registers and the tiles of a field. A tile has a row for each real of an item, and
// mostly the sites of a pack lie in order in one tile, or in two if the pack is twice as wide.
#pragma once

#include <algorithm>
#include <cstddef>

#include "algebra/pack.hpp"
#include "exec/backend.hpp"

namespace trefoil::detail {

template <class Stored, int rows>
class PackedTiles;

#ifdef TREFOIL_SIMD
template <class Stored, int rows>
class PackedTiles {
  static constexpr int lanes = tile_sites(sizeof(Stored));
  /// The sites of a pack that can lie in one tile.
  template <int size>
  static constexpr int run = std::min(size, lanes);

 public:
  explicit PackedTiles(std::byte* begin) : begin_(reinterpret_cast<Stored*>(begin)) {}

  template <class Real, int size>
  [[nodiscard]] Array<Pack<Real, size>, rows> load(const Pack<int, size>& index) const {
    using Run = Pack<Stored, run<size>>;
    alignas(32) Array<Array<Stored, rows * lanes>, size / run<size>> gathered;
    const Stored* first = in_order(index.template part<0, run<size>>(), size, gathered[0].values);
    Array<Pack<Real, size>, rows> packs;
    if constexpr (size <= lanes) {
      TREFOIL_UNROLL
      for (int k = 0; k < rows; ++k) packs[k] = Run::at(first + k * lanes).template as<Real>();
    } else {
      const Stored* second = in_order(index.template part<lanes, lanes>(), size, gathered[1].values);
      TREFOIL_UNROLL
      for (int k = 0; k < rows; ++k) {
        packs[k] = Run::at(first + k * lanes).template part<0, size>(Run::at(second + k * lanes)).template as<Real>();
      }
    }
    return packs;
  }

  /// From the row `first` on.
  template <class Real, int size, int count>
  void store(const Pack<int, size>& index, const Array<Pack<Real, size>, count>& packs, int first = 0) const {
    store_run<0>(index, packs, first);
    if constexpr (size > lanes) store_run<lanes>(index, packs, first);
  }

 private:
  [[nodiscard]] Stored* address(unsigned index) const {
    return begin_ + std::size_t{index / lanes} * (rows * lanes) + index % lanes;
  }

  template <int size>
  static bool is_in_order(const Pack<int, size>& index) {
    return all(index == (index[0] & -size) + Pack<int, size>::of([](int lane) { return lane; }));
  }

  /// Fetches the tile that the next pack has in this place. A stencil has more streams than the hardware follows well.
  static void prefetch_after(const Stored* tile, int pack_size) {
    const Stored* next = tile + rows * std::max(pack_size, lanes);
    constexpr int line = 64 / sizeof(Stored);
    TREFOIL_UNROLL
    for (int k = 0; k < rows * lanes; k += line) prefetch(next + k);
  }

  /// Where those sites lie side by side: in their tile, or else in a copy.
  template <int size>
  const Stored* in_order(const Pack<int, size>& index, int pack_size, Stored* copy) const {
    prefetch_after(address(index[size / 2] & -lanes), pack_size);
    if (is_in_order(index)) return address(index[0]);
    gather(copy, *this, index);
    return copy;
  }

  template <int size>
  static TREFOIL_COLD void gather(Stored* to, PackedTiles from, Pack<int, size> index) {
#ifdef __AVX2__  // which can permute the 4-byte words of a row
    using Words = Pack<int, 8>;
    constexpr int width = 8 / lanes;
    const Words site = Words::of([&](int word) { return index[word / width % size]; });
    const Words source = (site & (lanes - 1)) * width + Words::of([](int word) { return word % width; });
    for (int lane = 0; lane < size; ++lane) {
      const int tile = index[lane] & -lanes;
      if (lane > 0 && tile == (index[lane - 1] & -lanes)) continue;
      const Words is_here = (site & -lanes) == tile;
      const Stored* row = from.address(tile);
      for (int k = 0; k < rows * lanes; k += lanes) {
        Words words = __builtin_ia32_permvarsi256(Words::at(row + k).lanes, source.lanes);
        if (lane > 0) words = select(is_here, words, Words::at(to + k));
        words.store(to + k);
      }
    }
#else
    for (int lane = 0; lane < size; ++lane) {
      const Stored* site = from.address(index[lane]);
      for (int k = 0; k < rows * lanes; k += lanes) to[k + lane] = site[k];
    }
#endif
  }

  template <int begin, class Real, int size, int count>
  void store_run(const Pack<int, size>& all, const Array<Pack<Real, size>, count>& packs, int first) const {
    const Pack<int, run<size>> index = all.template part<begin, run<size>>();
    const bool is_direct = is_in_order(index);
    alignas(32) Array<Stored, count * lanes> copy;
    Stored* to = is_direct ? address(index[0]) + first * lanes : copy.values;
    if (count == rows) prefetch_after(address(index[0] & -lanes), size);
    TREFOIL_UNROLL
    for (int k = 0; k < count; ++k) {
      packs[k].template part<begin, run<size>>().template as<Stored>().store(to + k * lanes);
    }
    if (!is_direct) scatter(*this, index, first, count, copy.values);
  }

  template <int size>
  static TREFOIL_COLD void scatter(PackedTiles to, Pack<int, size> index, int first, int count, const Stored* from) {
    for (int lane = 0; lane < size; ++lane) {
      Stored* site = to.address(index[lane]) + first * lanes;
      for (int k = 0; k < count * lanes; k += lanes) site[k] = from[k + lane];
    }
  }

  Stored* begin_;
};
#endif

}  // namespace trefoil::detail
