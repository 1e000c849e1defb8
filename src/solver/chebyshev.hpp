#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "field/vectors.hpp"
#include "solver/operator.hpp"

namespace trefoil::detail {

/// A polynomial of A = M^dagger M that falls up to a cut, and is at most 1 from there on. So the lowest eigenvalues of
/// A become its largest, and lie further apart. Its degree is odd, so that it also falls beyond the top.
class ChebyshevFilter {
 public:
  /// -A, for as long as nothing is known of the spectrum.
  ChebyshevFilter() = default;
  /// For eigenvalues that lie below `bound`.
  ChebyshevFilter(double bound, double top) {
    const double cut = std::clamp(1.5 * bound, 1e-7 * top, (std::max(bound, 0.0) + top) / 2);
    centre_ = (top + cut) / 2;
    half_width_ = (top - cut) / 2;
    degree_ = 2 * static_cast<int>(std::min(std::sqrt(top / cut), 150.0)) + 1;
  }

  [[nodiscard]] int degree() const { return degree_; }
  [[nodiscard]] double cut() const { return centre_ - half_width_; }

  /// The eigenvalue of A at which it has this value, if only one can.
  [[nodiscard]] std::optional<double> argument(double value) const {
    if (degree_ > 1 && !(value > 1)) return {};
    return centre_ - half_width_ * (degree_ == 1 ? value : std::cosh(std::acosh(value) / degree_));
  }

  void apply(Field& out, Operator& m, const Field& in) const {
    Field mx = scratch_like(in);
    Field ax = scratch_like(in);
    Field other = scratch_like(in);
    m.apply_normal(ax, mx, in);
    combine(out, {{centre_ / half_width_, in}, {-1 / half_width_, ax}});
    for (int n = 2; n <= degree_; ++n) {  // the odd degrees are in `out`
      const Field& last = n % 2 == 0 ? out : other;
      Field& next = n % 2 == 0 ? other : out;
      m.apply_normal(ax, mx, last);
      combine(next, {{2 * centre_ / half_width_, last}, {-2 / half_width_, ax}, {-1, n == 2 ? in : next}});
    }
  }

 private:
  double centre_ = 0;
  double half_width_ = 1;
  int degree_ = 1;
};

}  // namespace trefoil::detail
