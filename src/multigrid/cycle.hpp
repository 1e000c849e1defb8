#pragma once

#include "dirac/schur.hpp"
#include "multigrid/smoother.hpp"

namespace trefoil::detail {

/// The iterations of multigrid on one level, fine or coarse. Its vectors may be batches.
struct Stage {
  Schur d;  ///< the symmetric form of the level's operator M
  int smoothing_steps;
  /// x = P (P^dagger M P)^-1 P^dagger b, roughly.
  Schur::Inverse coarse_correction{};
  /// 1 - D, if the members of a batch have other masses than that of `d`.
  Complement shifted{};

  [[nodiscard]] Complement complement() const;

  /// x = D^-1 b, roughly: a coarse correction, and then smoothing. The smoother knows its residual, which gives
  /// `image` = D x without another product.
  void cycle(Field& x, const Field& b, Field& image) const;
  /// The same on the fine level, where `smoother` works with the operator `smoothed`. `tb` is T b, or null.
  /// `out` may be in another precision.
  void cycle(Field& out, const Field& b, const Field* tb, Smoother& smoother, const Schur& smoothed) const;

  /// x = D^-1 b to a relative tolerance, by flexible GCR around `cycle`.
  void solve_by_cycles(Field& x, const Field& b, double tolerance) const;
  /// The same without a coarser level, by restarted GMRES.
  void solve_directly(Field& x, const Field& b, double tolerance) const;

  /// Damps the high modes of v on the sites of D, by `rounds` polynomials of least norm.
  void relax(Field& v, int rounds) const;

 private:
  /// Sets x, and returns its residual.
  Field corrected(Field& x, const Field& b, const Field* tb) const;
};

}  // namespace trefoil::detail
