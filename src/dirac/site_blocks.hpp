#pragma once

#include "algebra/elimination.hpp"
#include "dirac/site_term.hpp"
#include "field/accessor.hpp"

namespace trefoil::detail {

/// EdgeShifts inside a kernel.
template <class Real>
class Edges {
 public:
  explicit Edges(const EdgeShifts& edges)
      : shift_{static_cast<Real>(edges.shift[0]), static_cast<Real>(edges.shift[1])},
        first_site_(edges.first_site),
        slice_sites_(edges.slice_sites) {}

  template <class Int>
  [[nodiscard]] TREFOIL_INLINE Like<Real, Int> at(const PointOf<Int>& x) const {
    const auto on = [&](int end) {
      return select(both(x.number >= first_site_[end], x.number < first_site_[end] + slice_sites_), shift_[end],
                    Real(0));
    };
    return on(0) + on(1);
  }

 private:
  Array<Real, 2> shift_;
  Array<int, 2> first_site_;
  int slice_sites_;
};

/// One chirality of several spinors.
template <class Real, int width>
using ChiralHalves = Array<HalfSpinor<Real>, width>;

template <class Real, int width>
TREFOIL_INLINE ChiralHalves<Real, width> chiral_halves(const Array<Spinor<Real>, width>& psi, int chirality) {
  ChiralHalves<Real, width> halves;
  TREFOIL_UNROLL
  for (int i = 0; i < width; ++i) halves[i] = chiral_half(psi[i], chirality);
  return halves;
}

/// The site term T inside a kernel, as a 6x6 block for each chirality.
template <class Stored, class Real = Computed<Stored>>
class SiteBlocks {
 public:
  explicit SiteBlocks(const SiteTermData& data)
      : clover_{data.clover},
        rest_{data.rest},
        stored_{data.inverse},
        edges_(data.edges),
        one_(static_cast<Real>(1 + data.shift)),
        scale_(static_cast<Real>(data.scale)),
        twist_(static_cast<Real>(data.adjoint ? -data.twist : data.twist)),
        mixing_(static_cast<Real>(data.mixing.value_or(0))),
        adjoint_(data.adjoint),
        is_doublet_(data.mixing.has_value()) {}

  [[nodiscard]] TREFOIL_INLINE SiteBlocks adjoint() const {
    SiteBlocks other = *this;
    other.twist_ = -twist_;
    other.adjoint_ = !adjoint_;
    return other;
  }

  /// T + shift + i twist gamma_5, for a T whose inverse is not stored.
  [[nodiscard]] TREFOIL_INLINE SiteBlocks shifted(Real shift, Real twist) const {
    SiteBlocks other = *this;
    other.one_ += shift;
    other.twist_ += twist;
    return other;
  }

  ///@{
  /// For a doublet, whose flavours are successive parts, T is this on each flavour, minus `mixing` times the other.
  [[nodiscard]] TREFOIL_INLINE SiteBlocks of_flavour(int part) const {
    return shifted(0, is_doublet_ && part % 2 == 1 ? -2 * twist_ : 0);
  }
  [[nodiscard]] TREFOIL_INLINE Real mixing() const { return mixing_; }
  ///@}

  /// T psi
  template <class Int, class R>
  [[nodiscard]] TREFOIL_FLAT Spinor<R> apply(const PointOf<Int>& x, const Spinor<R>& psi) const {
    if (!has_clover()) return stack(diagonal(x, 0) * chiral_half(psi, 0), diagonal(x, 1) * chiral_half(psi, 1));
    if constexpr (lanes_in<Int> != 1) {  // a CPU has no registers for both blocks
      const HalfSpinor<R> upper = multiply(block(x, 0), chiral_half(psi, 0));
      return stack(upper, multiply(block(x, 1), chiral_half(psi, 1)));
    }
    const Array<CloverBlock<R>, 2> k{clover_.once(x, 0), clover_.once(x, 1)};  // both loads come before any branch
    return stack(multiply(block(x, 0, k[0]), chiral_half(psi, 0)), multiply(block(x, 1, k[1]), chiral_half(psi, 1)));
  }

  /// T^-1 psi, for several spinors that share the elimination.
  template <class Int, class R, int width>
  [[nodiscard]] TREFOIL_INLINE Array<Spinor<R>, width> solve(const PointOf<Int>& x, Array<Spinor<R>, width> psi) const {
    if (may_be_positive(x)) {
      const Array<CloverBlock<R>, 2> k{clover_.once(x, 0), clover_.once(x, 1)};  // likewise
      auto upper = chiral_halves(psi, 0);
      auto lower = chiral_halves(psi, 1);
      const bool upper_solved = solve_if_positive(x, 0, k[0], upper);
      const bool lower_solved = solve_if_positive(x, 1, k[1], lower);
      if (upper_solved && lower_solved) {
        TREFOIL_UNROLL
        for (int i = 0; i < width; ++i) psi[i] = stack(upper[i], lower[i]);
        return psi;
      }
    }
    const auto upper = solve_any(x, 0, chiral_halves(psi, 0));
    const auto lower = solve_any(x, 1, chiral_halves(psi, 1));
    TREFOIL_UNROLL
    for (int i = 0; i < width; ++i) psi[i] = stack(upper[i], lower[i]);
    return psi;
  }
  template <class Int, class R>
  [[nodiscard]] TREFOIL_INLINE Spinor<R> solve(const PointOf<Int>& x, const Spinor<R>& psi) const {
    return solve(x, Array<Spinor<R>, 1>{psi})[0];
  }

  ///@{
  /// T h and T^-1 h on one chirality, which takes fewer registers.
  template <class Int, class R, int width>
  [[nodiscard]] TREFOIL_INLINE ChiralHalves<R, width> apply(const PointOf<Int>& x, int chirality,
                                                            ChiralHalves<R, width> h) const {
    const ChiralMatrix<R> a = has_clover() ? block(x, chirality, clover_(x, chirality)) : ChiralMatrix<R>{};
    TREFOIL_UNROLL
    for (int i = 0; i < width; ++i) h[i] = has_clover() ? multiply(a, h[i]) : diagonal(x, chirality) * h[i];
    return h;
  }
  template <class Int, class R, int width>
  [[nodiscard]] TREFOIL_INLINE ChiralHalves<R, width> solve(const PointOf<Int>& x, int chirality,
                                                            ChiralHalves<R, width> h) const {
    ChiralHalves<R, width> solutions = h;
    if (may_be_positive(x) && solve_if_positive(x, chirality, clover_(x, chirality), solutions)) return solutions;
    return solve_any(x, chirality, h);
  }
  ///@}

  /// One chirality of T^-1, eliminated anew. It needs a clover term.
  template <class Int>
  [[nodiscard]] TREFOIL_FLAT ChiralMatrix<Like<Real, Int>> invert(const PointOf<Int>& x, int chirality) const {
    auto m = block(x, chirality);
    if (!try_invert(m, [](const auto&) {})) m = careful_inverse(x, chirality);
    return m;
  }

  /// The same matrix, read if it is stored.
  template <class Int>
  [[nodiscard]] TREFOIL_INLINE ChiralMatrix<Like<Real, Int>> inverse(const PointOf<Int>& x, int chirality) const {
    if (is_stored(x.parity)) return adjoint_ ? dagger(stored_(x, chirality)) : stored_(x, chirality);
    return invert(x, chirality);
  }

  /// abs(det)^2 of one chirality of T on each site, or 0 where it is singular. It needs a clover term.
  template <class Int>
  [[nodiscard]] TREFOIL_FLAT Array<double, lanes_in<Int>> squared_determinants(const PointOf<Int>& x,
                                                                               int chirality) const {
    Array<double, lanes_in<Int>> squares;
    for (double& square : squares.values) square = 1;
    auto m = block(x, chirality);
    const bool is_safe = try_invert(m, [&](const auto& pivot) {
      for (int lane = 0; lane < lanes_in<Int>; ++lane) squares[lane] *= lane_of(norm2(pivot), lane);
    });
    for (int lane = 0; !is_safe && lane < lanes_in<Int>; ++lane)
      squares[lane] = invert_carefully(x.in_lane(lane), chirality).determinant2;
    return squares;
  }

  /// One chirality of T, or of T^-1, with or without a clover term.
  [[nodiscard]] TREFOIL_INLINE ChiralMatrix<Real> matrix(const Point& x, int chirality, bool inverted) const {
    if (has_clover()) return inverted ? inverse(x, chirality) : block(x, chirality);
    return (inverted ? reciprocal(diagonal(x, chirality)) : diagonal(x, chirality)) * identity<Real, 6>();
  }

 private:
  using Blocks = Slab<Item::clover, Stored>;

  [[nodiscard]] TREFOIL_INLINE bool has_clover() const { return clover_.location.even != nullptr; }
  [[nodiscard]] TREFOIL_INLINE bool is_stored(int parity) const { return stored_.location.begin(parity, 0) != nullptr; }
  [[nodiscard]] TREFOIL_INLINE bool has_rest() const { return rest_.location.even != nullptr; }
  template <class Int>
  [[nodiscard]] TREFOIL_INLINE Complex<Like<Real, Int>> diagonal(const PointOf<Int>& x, int chirality) const {
    return {one_ + edges_.at(x), chirality == 0 ? twist_ : -twist_};
  }
  template <class Int, class R>
  [[nodiscard]] TREFOIL_INLINE ChiralMatrix<R> block(const PointOf<Int>& x, int chirality,
                                                     const CloverBlock<R>& k) const {
    ChiralMatrix<R> m = expand(k, scale_, diagonal(x, chirality));
    if (has_rest()) add_rest(m, rest_.once(x, chirality));
    return m;
  }
  template <class Int>
  [[nodiscard]] TREFOIL_INLINE auto block(const PointOf<Int>& x, int chirality) const {
    return block(x, chirality, clover_.once(x, chirality));
  }

  template <class Int>
  [[nodiscard]] TREFOIL_INLINE bool may_be_positive(const PointOf<Int>& x) const {
    return has_clover() && !is_stored(x.parity) && twist_ == 0;
  }
  /// The compiler sees that the eliminations are the same.
  template <class Int, class R, int width>
  TREFOIL_FLAT bool solve_if_positive(const PointOf<Int>& x, int chirality, const CloverBlock<R>& k,
                                      ChiralHalves<R, width>& h) const {
    const ChiralMatrix<R> a = block(x, chirality, k);
    bool is_positive = false;
    TREFOIL_UNROLL
    for (int i = 0; i < width; ++i) is_positive = try_solve_positive(a, h[i]);
    return is_positive;
  }

  template <class Int, class R, int width>
  [[nodiscard]] TREFOIL_FLAT ChiralHalves<R, width> solve_any(const PointOf<Int>& x, int chirality,
                                                              ChiralHalves<R, width> h) const {
    const auto times = [&](const ChiralMatrix<R>& inverse) {
      TREFOIL_UNROLL
      for (int i = 0; i < width; ++i) h[i] = multiply(inverse, h[i]);
      return h;
    };
    if (!has_clover()) {
      TREFOIL_UNROLL
      for (int i = 0; i < width; ++i) h[i] = reciprocal(diagonal(x, chirality)) * h[i];
      return h;
    }
    if (is_stored(x.parity)) {
      const ChiralMatrix<R> stored = stored_(x, chirality);
      return adjoint_ ? times(dagger(stored)) : times(stored);
    }
    ChiralHalves<R, width> solutions = h;
    return try_solve(block(x, chirality), solutions) ? solutions : times(careful_inverse(x, chirality));
  }

  [[nodiscard]] TREFOIL_INLINE ChiralMatrix<Real> careful_inverse(const Point& x, int chirality) const {
    return invert_carefully(x, chirality).matrix;
  }
#ifdef TREFOIL_SIMD
  template <int size>
  [[nodiscard]] TREFOIL_COLD ChiralMatrix<Pack<Real, size>> careful_inverse(const PointOf<Pack<int, size>>& x,
                                                                            int chirality) const {
    return from_lanes<ChiralMatrix<Pack<Real, size>>, Real, size>(
        [&](int lane) { return careful_inverse(x.in_lane(lane), chirality); });
  }
#endif

  [[nodiscard]] TREFOIL_INLINE Inverse<Real> invert_carefully(const Point& x, int chirality) const {
    return load_and_invert(clover_.slab(x.parity, chirality),
                           has_rest() ? rest_.location.begin(x.parity, chirality) : nullptr, x.index(), scale_,
                           diagonal(x, chirality));
  }

  /// Not inlined, and given the address rather than the block, so that this rare path costs the usual one no registers.
  static TREFOIL_COLD Inverse<Real> load_and_invert(Blocks blocks, std::byte* rest, int index, Real scale,
                                                    Complex<Real> shift) {
    ChiralMatrix<Real> m = expand(blocks[index], scale, shift);
    if (rest != nullptr) add_rest(m, Slab<Item::clover_rest, Stored>(rest)[index]);
    return invert_with_pivoting(m);
  }

  Accessor<Item::clover, Stored> clover_;
  Accessor<Item::clover_rest, Stored> rest_;
  Accessor<Item::chiral_matrix, Real> stored_;
  Edges<Real> edges_;
  Real one_;
  Real scale_;
  Real twist_;
  Real mixing_;
  bool adjoint_;
  bool is_doublet_;
};

}  // namespace trefoil::detail
