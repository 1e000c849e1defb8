// How a CPU moves packs between its registers and the tiles of a field. A tile has a row for each real of an item, and
// mostly the sites of a pack lie in order in one tile, or in two if the pack is twice as wide.
#pragma once

#include <algorithm>
#include <cstddef>

#include "algebra/pack.hpp"
#include "exec/backend.hpp"

#if defined(TREFOIL_SIMD) && defined(__AVX2__)
#include <immintrin.h>
#endif

namespace trefoil::detail {

template <class Stored, int rows>
class PackedTiles;

#ifdef TREFOIL_SIMD
/// Lane k is lane source[k] of the words.
template <int size>
Pack<int, size> permuted(Pack<int, size> words, Pack<int, size> source) {
#ifdef __AVX2__
  if constexpr (size == 8)
    return same_bits<Pack<int, size>>(
        _mm256_permutevar8x32_epi32(same_bits<__m256i>(words), same_bits<__m256i>(source)));
#endif
  return Pack<int, size>::of([&](int lane) { return words[source[lane]]; });
}

/// The lanes of both. AVX-512 can take `high` straight from memory, but compilers load it and then shuffle.
template <class T, int size>
Pack<T, 2 * size> joined(Pack<T, size> low, Pack<T, size> high) {
#ifdef __AVX512F__
  const __m512d wide = _mm512_castpd256_pd512(same_bits<__m256d>(low));
  return same_bits<Pack<T, 2 * size>>(_mm512_mask_insertf64x4(wide, 0xff, wide, same_bits<__m256d>(high), 1));
#else
  return low.template part<0, 2 * size>(high);
#endif
}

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
    const Stored* first = in_order(index.template part<0, run<size>>(), gathered[0].values);
    Array<Pack<Real, size>, rows> packs;
    if constexpr (size <= lanes) {
      prefetch_after<size>(index[size / 2]);
      TREFOIL_UNROLL
      for (int k = 0; k < rows; ++k) packs[k] = Run::at(first + k * lanes).template as<Real>();
    } else {
      const Stored* second = in_order(index.template part<lanes, lanes>(), gathered[1].values);
      TREFOIL_UNROLL
      for (int k = 0; k < rows; ++k) {
        packs[k] = joined(Run::at(first + k * lanes), Run::at(second + k * lanes)).template as<Real>();
        compute_now(packs[k].lanes);  // a load that misses the first cache would otherwise wait behind the prefetches
      }
      prefetch_after<size>(index[lanes / 2]);
    }
    return packs;
  }

  /// From the row `first` on.
  template <class Real, int size, int count>
  void store(const Pack<int, size>& index, const Array<Pack<Real, size>, count>& packs, int first = 0) const {
    store_run<0>(index, packs, first);
    if constexpr (size > lanes) store_run<lanes>(index, packs, first);
    if (count == rows) prefetch_after<size>(index[0]);
  }

 private:
  [[nodiscard]] Stored* address(unsigned index) const {
    return begin_ + std::size_t{index / lanes} * (rows * lanes) + index % lanes;
  }

  template <int size>
  static bool is_in_order(const Pack<int, size>& index) {
    return all(index == (index[0] & -size) + Pack<int, size>::of([](int lane) { return lane; }));
  }

  /// Fetches what the next pack has in the place of this site. A stencil has more streams than the hardware follows
  /// well.
  template <int size>
  void prefetch_after(int index) const {
    constexpr int tiles = size / run<size>;
    const Stored* next = address((index & -lanes) + tiles * lanes);
    TREFOIL_UNROLL
    for (int k = 0; k < tiles * rows * lanes; k += 64 / sizeof(Stored)) prefetch(next + k);
  }

  /// Where those sites lie side by side: in their tile, or else in a copy.
  template <int size>
  const Stored* in_order(const Pack<int, size>& index, Stored* copy) const {
    if (is_in_order(index)) return address(index[0]);
    gather(copy, *this, index);
    return copy;
  }

  /// Each row is put together from the runs that the sites lie in, two at a time. Mostly there are no more.
  template <int size>
  static TREFOIL_COLD void gather(Stored* to, PackedTiles from, Pack<int, size> index) {
    constexpr int width = sizeof(Stored) / sizeof(int);
    using Words = Pack<int, size * width>;
    const Words site = index.template shuffled<size * width>([](int word) { return word / width; });
    const Words source = (site & (size - 1)) * width + Words::of([](int word) { return word % width; });
    const Words run = site & -size;
    const Stored* first = from.address(run[0]);
    const Stored* last = from.address(run[size * width - 1]);
    const Words in_first = run == run[0];
    TREFOIL_UNROLL
    for (int k = 0; k < rows * lanes; k += lanes) {
      select(in_first, permuted(Words::at(first + k), source), permuted(Words::at(last + k), source)).store(to + k);
    }
    Words missing = !(in_first | (run == run[size * width - 1]));
    for (int word = 0; any(missing); ++word) {
      while (missing[word] == 0) ++word;
      const Words is_here = run == run[word];
      const Stored* row = from.address(run[word]);
      for (int k = 0; k < rows * lanes; k += lanes) {
        select(is_here, permuted(Words::at(row + k), source), Words::at(to + k)).store(to + k);
      }
      missing &= !is_here;
    }
  }

  template <int begin, class Real, int size, int count>
  void store_run(const Pack<int, size>& all, const Array<Pack<Real, size>, count>& packs, int first) const {
    const Pack<int, run<size>> index = all.template part<begin, run<size>>();
    const bool is_direct = is_in_order(index);
    alignas(32) Array<Stored, count * lanes> copy;
    Stored* to = is_direct ? address(index[0]) + first * lanes : copy.values;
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
