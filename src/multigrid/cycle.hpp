// The iterations of multigrid, for any level. `Vector` is a spinor Field or coarse Matrices, and may be a batch.
//
// A level's operator is M = T (1 - B). It is solved through D = 1 - B B on one parity or, where the level has no
// parities, through D = 1 - B on all sites.
#pragma once

#include <functional>

#include "multigrid/vectors.hpp"

namespace trefoil::detail {

template <class Vector>
struct Stage {
  using Map = std::function<void(Vector& out, const Vector& in)>;

  Parity parity;  ///< the sites of D
  int smoothing_steps;
  /// out = addend + factor B in, on the sites of `out`. The addend may be null, or `out`.
  std::function<void(Vector& out, const Vector& in, double factor, const Vector* addend)> hop;
  Map site_term;
  Map site_inverse;
  /// out = P (P^dagger M P)^-1 P^dagger in, roughly.
  Map coarse_correction;

  /// x = D^-1 b, roughly: a coarse correction, and then smoothing. The smoother knows its residual, which gives
  /// `image` = D x without another product. If that is not wanted, it gives one more step instead.
  void cycle(Vector& x, const Vector& b, Vector* image = nullptr) const;
  /// x = D^-1 b to a relative tolerance, by flexible GCR around `cycle`.
  void solve_by_cycles(Vector& x, const Vector& b, double tolerance) const;
  /// The same without a coarser level, by restarted GMRES.
  void solve_directly(Vector& x, const Vector& b, double tolerance) const;
  /// x = M^-1 b on all sites, where `solve` applies D^-1.
  void solve_on_all_sites(Vector& x, const Vector& b, const Map& solve) const;

  /// Damps the high modes of v on the sites of D, by `rounds` polynomials of least norm.
  void relax(Vector& v, int rounds) const;
  /// Sets the other parity of v so that M v vanishes there.
  void complete(Vector& v) const;
};

}  // namespace trefoil::detail
