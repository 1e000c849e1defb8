#pragma once

#include <cmath>
#include <numbers>

#include "algebra/complex.hpp"
#include "lattice/rank_grid.hpp"
#include "trefoil/lattice/boundary.hpp"

namespace trefoil::detail {

/// The ends of the lattice, as this rank's block meets them. All directions are periodic for links. Quarks gain a phase
/// where they cross an end.
class Boundary {
 public:
  template <class Real>
  class Phases;

  explicit Boundary(const RankGrid& grid) {
    for (int mu = 0; mu < 4; ++mu) {
      if (grid.position[mu] == 0) lower_ends_ |= 1 << mu;
      if (grid.position[mu] == grid.ranks[mu] - 1) upper_ends_ |= 1 << mu;
    }
  }

  /// Whether the link from x along mu crosses the end of the lattice.
  [[nodiscard]] TREFOIL_INLINE bool is_crossed_by(const Site& x, int mu) const {
    return (x.step(mu, 1).crossed & upper_ends_) != 0;
  }

 private:
  // Bit mu is set if that side of the block in direction mu is an end.
  int lower_ends_ = 0;
  int upper_ends_ = 0;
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
