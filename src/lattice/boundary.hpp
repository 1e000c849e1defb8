#pragma once

#include <cmath>
#include <numbers>
#include <string>

#include "algebra/su3.hpp"
#include "lattice/rank_grid.hpp"
#include "trefoil/lattice/boundary.hpp"

namespace trefoil::detail {

/// With zeros for the angles that its kind does not use. Refuses one that the lattice cannot have.
TimeBoundary checked_boundary(TimeBoundary boundary, const Coordinates& extents);
/// Its name, and any angles with all their digits.
std::string to_text(const TimeBoundary& boundary);

/// The ends of the lattice, as this rank's block meets them. Times are those of the block, and may lie outside it.
///
/// Kernels need know little of a boundary in time, for two reasons. The halo of a gauge field holds what lies beyond
/// the ends: the fixed links of slice N, and zeros. And a quark operator has no hops on the slices without quarks, and
/// no clover term, so it is trivial there and vectors that vanish there stay so.
class Boundary {
 public:
  template <class Real>
  class Phases;
  template <class Real>
  class Weights;

  Boundary(const RankGrid& grid, const TimeBoundary& time);

  /// Whether the link from x along mu crosses the end of the lattice.
  template <class Int>
  [[nodiscard]] TREFOIL_INLINE auto is_crossed_by(const SiteOf<Int>& x, int mu) const {
    return (x.step(mu, 1).crossed & upper_ends_) != 0;
  }

  [[nodiscard]] TREFOIL_INLINE bool is_periodic() const { return kind_ == BoundaryKind::periodic; }
  /// The time of the first end, or of the last. Quarks live in between. Without ends, both are far away.
  [[nodiscard]] TREFOIL_INLINE int end(int which) const { return which == 0 ? first_end_ : last_end_; }
  [[nodiscard]] TREFOIL_INLINE bool is_fixed(int which) const {
    return kind_ == BoundaryKind::sf || (which == 1 && kind_ == BoundaryKind::open_sf);
  }
  template <class Int>
  [[nodiscard]] TREFOIL_INLINE auto has_quarks(const Int& t) const {
    return both(t > first_end_, t < last_end_);
  }

  /// Whether the link from a site of the block is neither fixed nor absent.
  template <class Int>
  [[nodiscard]] TREFOIL_INLINE auto moves(const SiteOf<Int>& x, int mu) const {
    return mu == 3 ? x.coordinate(3) < last_end_ : x.coordinate(3) > (is_fixed(0) ? first_end_ : -1);
  }
  /// The value of a link that does not move, in the block or beyond an end.
  [[nodiscard]] TREFOIL_INLINE ColourMatrix<double> still_link(int t, int mu) const {
    ColourMatrix<double> link{};
    const int which = t == first_end_ ? 0 : 1;
    if (mu == 3 || t != end(which) || !is_fixed(which)) return link;
    const double a = pick(angles_, 2 * which) / pick(extents_, mu);
    const double b = pick(angles_, 2 * which + 1) / pick(extents_, mu);
    link(0, 0) = {cos(a), sin(a)};
    link(1, 1) = {cos(b), sin(b)};
    link(2, 2) = {cos(a + b), -sin(a + b)};
    return link;
  }
  /// `link` if it moves, and otherwise what the boundary demands.
  [[nodiscard]] TREFOIL_INLINE ColourMatrix<double> imposed(const Site& x, int mu,
                                                            const ColourMatrix<double>& link) const {
    return moves(x, mu) ? link : still_link(x.coordinate(3), mu);
  }

 private:
  // Bit mu is set if that side of the block in direction mu is an end.
  int lower_ends_ = 0;
  int upper_ends_ = 0;
  BoundaryKind kind_;
  int first_end_ = -4 * max_extent;
  int last_end_ = 4 * max_extent;
  Array<int, 4> extents_{};
  Array<double, 4> angles_{};
};

/// A weight for space and one for time, which are zero where there are no quarks.
template <class Real>
class Boundary::Weights {
 public:
  Weights(const Boundary& boundary, double space, double time)
      : first_end_(boundary.first_end_),
        last_end_(boundary.last_end_),
        space_(static_cast<Real>(space)),
        time_(static_cast<Real>(time)) {}

  /// Of the step from x to x + by mu, which needs quarks at both. With `by` = 0, of a plane at x that contains mu.
  template <class Int>
  [[nodiscard]] TREFOIL_INLINE Like<Real, Int> at(const SiteOf<Int>& x, int mu, int by = 0) const {
    const int before = mu == 3 && by < 0 ? first_end_ + 1 : first_end_;
    const int after = mu == 3 && by > 0 ? last_end_ - 1 : last_end_;
    const Int t = x.coordinate(3);
    return select(both(t > before, t < after), mu == 3 ? time_ : space_, Real(0));
  }

 private:
  int first_end_;
  int last_end_;
  Real space_;
  Real time_;
};

/// What a step of a quark gains at the boundary.
template <class Real>
class Boundary::Phases {
 public:
  Phases() = default;
  Phases(const Boundary& boundary, const Theta& theta) {
    for (int mu = 0; mu < 4; ++mu) {
      const double turn = std::remainder(theta[mu], 2.0);
      if (turn == 0) continue;
      const double sine = std::abs(turn) == 1 ? 0 : std::sin(std::numbers::pi * turn);
      phase_[mu] = {static_cast<Real>(std::cos(std::numbers::pi * turn)), static_cast<Real>(sine)};
      lower_ |= boundary.lower_ends_ & 1 << mu;
      upper_ |= boundary.upper_ends_ & 1 << mu;
    }
  }

  /// The phase that a spinor gains when it is fetched from x + by mu.
  template <class Int>
  [[nodiscard]] TREFOIL_INLINE Complex<Like<Real, Int>> at(const SiteOf<Int>& x, int mu, int by) const {
    const Complex<Real> phase = by > 0 ? pick(phase_, mu) : conj(pick(phase_, mu));
    return {select(gains(x, mu, by), phase.re, Real(1)), select(gains(x, mu, by), phase.im, Real(0))};
  }

  /// `m` times that. It branches around a phase of 1.
  template <class Int, class Value>
  TREFOIL_INLINE Value operator()(const SiteOf<Int>& x, int mu, int by, const Value& m) const {
    if (!any(gains(x, mu, by))) return m;
    return at(x, mu, by) * m;
  }

  [[nodiscard]] bool any_in_space() const { return ((lower_ | upper_) & 7) != 0; }

 private:
  template <class Int>
  [[nodiscard]] TREFOIL_INLINE auto gains(const SiteOf<Int>& x, int mu, int by) const {
    return (x.step(mu, by).crossed & (by > 0 ? upper_ : lower_)) != 0;
  }

  // Bit mu is set if leaving the block through that side of direction mu gains a phase.
  int lower_ = 0;
  int upper_ = 0;
  Array<Complex<Real>, 4> phase_{};  // on going up
};

}  // namespace trefoil::detail
