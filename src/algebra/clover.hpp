// The spin structure of the clover term. With E_k = F_k,t and B_k = F_k+1,k+2 (cyclic in x, y, z),
//
//   K = sum_{mu<nu} gamma_mu gamma_nu F_mu,nu = sum_k e_k (+-E_k - B_k)   on the chirality with gamma_5 = +-1,
//
// where e_k are the quaternions of spinor.hpp.
#pragma once

#include "algebra/spinor.hpp"

namespace trefoil::detail {

/// The place of the plane of mu and nu, in either order, in the list xy, xz, xt, yz, yt, zt.
TREFOIL_INLINE int plane_index(int mu, int nu) { return mu * nu == 0 ? mu + nu - 1 : mu + nu; }

/// A matrix in spin and colour on one chirality.
template <class Real>
using ChiralMatrix = Matrix<Real, 6, 6>;

/// unit + sum_k e_k g[k]: one chirality of K in 27 reals, and a multiple of 1 that only a function of K has.
template <class Real>
struct CloverBlock {
  Array<AntiHermitian<Real>, 3> g;
  Real unit{};
};

/// diagonal + scale * block
template <class Real>
TREFOIL_INLINE ChiralMatrix<Real> expand(const CloverBlock<Real>& block, Factor<Real> scale,
                                         const Complex<Real>& diagonal) {
  const AntiHermitian<Real> g0 = scale * block.g[0];
  const AntiHermitian<Real> g1 = scale * block.g[1];
  const AntiHermitian<Real> g2 = scale * block.g[2];
  const Real shift = diagonal.re + scale * block.unit;
  const auto above = [&](int a, int b) {
    return a == b ? Complex<Real>{-g0(a, a).im, -g1(a, a).im} : times_i(g0(a, b)) - g1(a, b);
  };
  return tabulate<Real, 6, 6>([&](int i, int j) {
    if (i < 3 && j >= 3) return above(i, j - 3);
    if (i >= 3 && j < 3) return conj(above(j, i - 3));
    const Complex<Real> entry = i < 3 ? times_i(g2(i, j)) : -times_i(g2(i - 3, j - 3));
    return i == j ? Complex<Real>{shift + entry.re, diagonal.im} : entry;
  });
}

/// m += i times the traceless `rest` on both spins. With a CloverBlock, that makes any Hermitian matrix.
template <class Real>
TREFOIL_INLINE void add_rest(ChiralMatrix<Real>& m, const AntiHermitian<Real>& rest) {
  TREFOIL_UNROLL
  for (int k = 0; k < 18; ++k) {
    const int a = k / 3 % 3;
    const int b = k % 3;
    Complex<Real>& entry = m(k / 9 * 3 + a, k / 9 * 3 + b);
    entry = a == b ? Complex<Real>{entry.re - rest(a, a).im, entry.im} : entry + times_i(rest(a, b));
  }
}

/// The two parts of a Hermitian matrix.
template <class Real>
struct HermitianParts {
  CloverBlock<Real> block;
  AntiHermitian<Real> rest;
};

template <class Real>
TREFOIL_INLINE HermitianParts<Real> split_hermitian(const ChiralMatrix<Real>& m) {
  const auto quarter = [&](int s, int t) {
    return tabulate<Real, 3, 3>([&](int a, int b) { return m(3 * s + a, 3 * t + b); });
  };
  const auto over_i = [](Real factor, const ColourMatrix<Real>& q) {
    return anti_hermitian_part(Complex<Real>{0, -factor} * q);
  };
  const ColourMatrix<Real> mean = Real(0.5) * (quarter(0, 0) + quarter(1, 1));
  return {{{over_i(1, quarter(0, 1)), anti_hermitian_part(-quarter(0, 1)), over_i(0.5, quarter(0, 0) - quarter(1, 1))},
           trace(mean).re / 3},
          su3_part(Complex<Real>{0, -1} * mean)};
}

template <class Real>
TREFOIL_INLINE HalfSpinor<Real> multiply(const ChiralMatrix<Real>& m, const HalfSpinor<Real>& h) {
  return reshape<2, 3>(m * reshape<6, 1>(h));
}

/// A sum of chiral matrices w, of which only the 27 reals that Re tr(w K) depends on are kept.
template <class Real>
class SigmaWeight {
 public:
  /// w += coefficient m
  TREFOIL_INLINE void add(Real coefficient, const ChiralMatrix<Real>& m) {
    const auto quarter = [&](int s, int t) {
      return tabulate<Real, 3, 3>([&](int a, int b) { return m(3 * s + a, 3 * t + b); });
    };
    mixed_ = mixed_ + coefficient * (quarter(0, 1) + dagger(quarter(1, 0)));
    add_diagonal(coefficient * (quarter(0, 0) - quarter(1, 1)));
  }

  /// w += x y^dagger
  TREFOIL_FLAT void add_outer(const HalfSpinor<Real>& x, const HalfSpinor<Real>& y) {
    add_outer_product(mixed_, stack(rows<1>(x, 0), rows<1>(y, 0)), stack(rows<1>(y, 1), rows<1>(x, 1)));
    ColourMatrix<Real> difference{};
    add_outer_product(difference, stack(rows<1>(x, 0), -rows<1>(x, 1)), y);
    add_diagonal(difference);
  }

  /// The anti-Hermitian part of the spin trace of e_k w.
  [[nodiscard]] TREFOIL_INLINE AntiHermitian<Real> component(int k) const {
    return k == 2 ? diagonal_ : anti_hermitian_part(k == 0 ? turned(mixed_) : mixed_);
  }

 private:
  static TREFOIL_INLINE ColourMatrix<Real> turned(const ColourMatrix<Real>& m) {
    return tabulate<Real, 3, 3>([&](int a, int b) { return times_i(m(a, b)); });
  }
  TREFOIL_INLINE void add_diagonal(const ColourMatrix<Real>& difference) {
    diagonal_ = diagonal_ + anti_hermitian_part(turned(difference));
  }

  ColourMatrix<Real> mixed_{};      // w_01 + w_10^dagger, by spin
  AntiHermitian<Real> diagonal_{};  // of i (w_00 - w_11)
};

/// Calls `put(plane, weight)` for E_k and B_k, given component k of each chirality. B_y is minus the plane xz.
template <class Real, class Put>
TREFOIL_INLINE void for_planes(int k, const AntiHermitian<Real>& upper, const AntiHermitian<Real>& lower,
                               const Put& put) {
  put(plane_index(k, 3), upper - lower);
  put(plane_index((k + 1) % 3, (k + 2) % 3), Real(k == 1 ? 1 : -1) * (upper + lower));
}

}  // namespace trefoil::detail
