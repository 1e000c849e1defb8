#pragma once

#include "algebra/elimination.hpp"
#include "dirac/state.hpp"
#include "field/accessor.hpp"

namespace trefoil::detail {

/// The site term T inside a kernel: all that operators and forces know of it.
template <class Stored, class Real = Computed<Stored>>
class SiteTerm {
 public:
  explicit SiteTerm(const SiteTermData& data)
      : clover_{data.clover},
        stored_{data.inverse},
        scale_(static_cast<Real>(data.scale)),
        twist_(static_cast<Real>(data.adjoint ? -data.twist : data.twist)),
        adjoint_(data.adjoint) {}

  /// T psi
  [[nodiscard]] TREFOIL_INLINE Spinor<Real> apply(const Point& x, const Spinor<Real>& psi) const {
    return stack(apply(x, 0, chiral_half(psi, 0)), apply(x, 1, chiral_half(psi, 1)));
  }

  /// T^-1 psi
  [[nodiscard]] TREFOIL_INLINE Spinor<Real> solve(const Point& x, const Spinor<Real>& psi) const {
    const HalfSpinor<Real> upper = solve(x, 0, chiral_half(psi, 0));
    return stack(upper, solve(x, 1, chiral_half(psi, 1)));
  }

  /// One chirality of T^-1, eliminated anew. It needs a clover term.
  [[nodiscard]] TREFOIL_INLINE Inverse<Real> invert(const Point& x, int chirality) const {
    Inverse<Real> result{block(x, chirality)};
    if (!try_invert(result)) result = invert_carefully(x, chirality);
    return result;
  }

  /// The same matrix, read if it is stored.
  [[nodiscard]] TREFOIL_INLINE ChiralMatrix<Real> inverse(const Point& x, int chirality) const {
    if (!is_stored(x)) return invert(x, chirality).matrix;
    return adjoint_ ? dagger(stored_(x, chirality)) : stored_(x, chirality);
  }

  /// One chirality of T, or of T^-1, with or without a clover term.
  [[nodiscard]] TREFOIL_INLINE ChiralMatrix<Real> matrix(const Point& x, int chirality, bool inverted) const {
    if (has_clover()) return inverted ? inverse(x, chirality) : block(x, chirality);
    return (inverted ? reciprocal(diagonal(chirality)) : diagonal(chirality)) * identity<Real, 6>();
  }

 private:
  using Blocks = Slab<Item::clover, Stored>;

  [[nodiscard]] TREFOIL_INLINE bool has_clover() const { return clover_.location.even != nullptr; }
  [[nodiscard]] TREFOIL_INLINE bool is_stored(const Point& x) const {
    return stored_.location.begin(x.parity, 0) != nullptr;
  }
  [[nodiscard]] TREFOIL_INLINE Complex<Real> diagonal(int chirality) const {
    return {1, chirality == 0 ? twist_ : -twist_};
  }
  [[nodiscard]] TREFOIL_INLINE ChiralMatrix<Real> block(const Point& x, int chirality) const {
    return expand(clover_(x, chirality), scale_, diagonal(chirality));
  }

  [[nodiscard]] TREFOIL_INLINE HalfSpinor<Real> apply(const Point& x, int chirality, const HalfSpinor<Real>& h) const {
    return has_clover() ? multiply(block(x, chirality), h) : diagonal(chirality) * h;
  }

  [[nodiscard]] TREFOIL_INLINE HalfSpinor<Real> solve(const Point& x, int chirality, const HalfSpinor<Real>& h) const {
    if (!has_clover()) return reciprocal(diagonal(chirality)) * h;
    if (is_stored(x)) {
      const ChiralMatrix<Real> stored = stored_(x, chirality);
      return adjoint_ ? multiply(dagger(stored), h) : multiply(stored, h);
    }
    HalfSpinor<Real> solution = h;
    if (try_solve(block(x, chirality), solution)) return solution;
    return multiply(invert_carefully(x, chirality).matrix, h);
  }

  [[nodiscard]] TREFOIL_INLINE Inverse<Real> invert_carefully(const Point& x, int chirality) const {
    return load_and_invert(clover_.slab(x.parity, chirality), x.index(), scale_, diagonal(chirality));
  }

  /// Not inlined, and given the address rather than the block, so that this rare path costs the usual one no registers.
  static TREFOIL_COLD Inverse<Real> load_and_invert(Blocks blocks, int index, Real scale, Complex<Real> shift) {
    return invert_with_pivoting(expand(blocks[index], scale, shift));
  }

  Accessor<Item::clover, Stored> clover_;
  Accessor<Item::chiral_matrix, Real> stored_;
  Real scale_;
  Real twist_;
  bool adjoint_;
};

}  // namespace trefoil::detail
