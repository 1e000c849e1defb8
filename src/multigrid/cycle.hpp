#pragma once

#include "dirac/schur.hpp"

namespace trefoil::detail {

/// The iterations of multigrid on one level, fine or coarse. Its vectors may be batches.
struct Stage {
  Schur d;  ///< the symmetric form of the level's operator M
  int smoothing_steps;
  /// x = P (P^dagger M P)^-1 P^dagger b, roughly.
  Schur::Inverse coarse_correction{};

  /// x = D^-1 b, roughly: a coarse correction, and then smoothing. The smoother knows its residual, which gives
  /// `image` = D x without another product. If that is not wanted, it gives one more step instead.
  void cycle(Field& x, const Field& b, Field* image = nullptr) const;

  /// x = D^-1 b to a relative tolerance, by flexible GCR around `cycle`.
  void solve_by_cycles(Field& x, const Field& b, double tolerance) const;
  /// The same without a coarser level, by restarted GMRES.
  void solve_directly(Field& x, const Field& b, double tolerance) const;

  /// Damps the high modes of v on the sites of D, by `rounds` polynomials of least norm.
  void relax(Field& v, int rounds) const;
};

}  // namespace trefoil::detail
