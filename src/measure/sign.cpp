// det(M + s) is positive once s exceeds the norm of M. On the way there, it changes sign whenever an eigenvalue of the
// Hermitian Q(s) = gamma_5 (M + s) passes zero. No eigenvalue of Q moves faster than s. So none passes a level between
// two values of s, if the distances from that level to the two spectra add to more than the step. The eigenvalues
// between such a level and zero then tell how many have passed zero.
#include <Eigen/Eigenvalues>
#include <algorithm>

#include "core/fail.hpp"
#include "dirac/dirac.hpp"
#include "field/vectors.hpp"
#include "measure/gaps.hpp"
#include "measure/kernels.hpp"
#include "measure/shifted.hpp"
#include "solver/eigenpairs.hpp"
#include "trefoil/measure/reweighting.hpp"

namespace trefoil {
namespace {

using namespace detail;

/// The spectrum of Q(s) near zero.
struct LowModes {
  struct Mode {
    double value;
    double error;
  };

  double shift = 0;
  int computed = 0;
  double window = 0;  ///< All eigenvalues below this in size are among the modes.
  std::vector<Mode> modes{};
  double norm = 0;  ///< a bound on that of M + s

  [[nodiscard]] double distance_from(double level) const {
    double least = window - std::abs(level);
    for (const Mode& mode : modes) least = std::min(least, std::abs(mode.value - level) - mode.error);
    return least;
  }
  [[nodiscard]] std::ptrdiff_t between_zero_and(double level) const {
    return std::ranges::count_if(modes, [&](const Mode& mode) { return (mode.value < 0) != (mode.value < level); });
  }
};

class SpectralFlow {
 public:
  explicit SpectralFlow(const CloverDirac<double>& full) : m_(full), like_(full.links().lattice(), full.spinors()) {}

  int sign() {
    LowModes here = low_modes(0, 1);
    const double end = here.norm;
    if (!(here.window > 1e-6 * end)) fail("the sign of det M cannot be found, since M is singular or nearly so");
    std::ptrdiff_t crossings = 0;
    for (double step = 2 * here.window; here.shift + here.window < end;) {
      LowModes next = low_modes(here.shift + step, 1);
      crossings += crossings_between(here, next, 0);
      // Away from a crossing, the window grows about as fast as s does.
      step = std::max(2.5 * next.window, step / 2);
      here = std::move(next);
    }
    return crossings % 2 == 0 ? 1 : -1;
  }

 private:
  [[nodiscard]] LowModes low_modes(double shift, int count) const {
    const auto shifted = std::make_shared<Shifted>(operator_of(m_, like_), shift);
    const Eigenpairs pairs = eigenpairs_of(shifted, like_, {.count = count, .tolerance = count == 1 ? 0.03 : 1e-4});
    LowModes low{shift,
                 count,
                 std::sqrt(std::max(pairs.values.back() - 4 * pairs.residuals.back(), 0.0)),
                 {},
                 std::sqrt(pairs.upper_bound)};
    if (count == 1) return low;

    Eigen::MatrixXcd q(count, count);
    SpinorField<double> mv = like_;
    SpinorField<double> qv = like_;
    for (int j = 0; j < count; ++j) {
      shifted->apply(mv, pairs.vectors.member(j), Adjoint::no);
      apply_gamma5_tau1(qv, mv);
      for (int i = j; i < count; ++i) q(i, j) = products(pairs.vectors.member(i), qv).inner;
    }
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXcd> small(q);
    for (int k = 0; k < count; ++k) {
      const double value = small.eigenvalues()[k];
      const double square =
          small.eigenvectors().col(k).cwiseAbs2().dot(Eigen::VectorXd::Map(pairs.values.data(), count));
      const double error = std::sqrt(std::max(square - value * value, 0.0));
      // A mixture of both signs shows that the vectors end within a cluster, so the window ends there.
      if (error > 0.1 * std::abs(value) + 1e-6 * low.norm) {
        low.window = std::min(low.window, 0.99 * std::sqrt(square));
      } else {
        low.modes.push_back({value, error});
      }
    }
    return low;
  }

  /// Nothing if no level is certain to be left alone.
  static std::optional<std::ptrdiff_t> certain_crossings(const LowModes& a, const LowModes& b) {
    std::vector<double> marks{0, -a.window, a.window, -b.window, b.window};
    for (const LowModes* low : {&a, &b}) {
      for (const LowModes::Mode& mode : low->modes) marks.push_back(mode.value);
    }
    for (const double first : marks) {
      for (const double second : marks) {
        const double level = (first + second) / 2;
        const double from_a = a.distance_from(level);
        const double from_b = b.distance_from(level);
        if (from_a > 0 && from_b > 0 && from_a + from_b > b.shift - a.shift)
          return a.between_zero_and(level) + b.between_zero_and(level);
      }
    }
    return {};
  }

  /// Only whether it is odd is meant. It may compute more modes at both ends.
  std::ptrdiff_t crossings_between(LowModes& a, LowModes& b, int depth) const {
    if (const auto certain = certain_crossings(a, b)) return *certain;
    if (depth == 24) fail("the sign of det M cannot be found, since too many eigenvalues pass zero together");
    const auto most = static_cast<int>(std::min<std::int64_t>(64, like_.lattice().volume()));
    const int count = std::min(1 << std::min(depth, 6), most);
    for (LowModes* low : {&a, &b}) {
      if (count >= 4 && low->computed < count) *low = low_modes(low->shift, count);
    }
    if (const auto certain = certain_crossings(a, b)) return *certain;
    LowModes middle = low_modes((a.shift + b.shift) / 2, count >= 4 ? count : 1);
    const std::ptrdiff_t first = crossings_between(a, middle, depth + 1);
    return first + crossings_between(middle, b, depth + 1);
  }

  const CloverDirac<double>& m_;
  SpinorField<double> like_;
};

}  // namespace

int determinant_sign(const CloverDirac<double>& m) {
  DiracParameters full = m.parameters();
  if (full.schur_mu != 0 || (full.mu != 0 && !full.epsilon)) fail("det M is not real with a twist, and so has no sign");
  if (full.epsilon && std::abs(*full.epsilon) < std::abs(full.mu)) return 1;  // no eigenvalue of Q is ever zero
  full.even_odd = EvenOdd::none;
  const Call call(m.links().lattice());
  if (gaps_show_positive_determinant(m)) return 1;
  return SpectralFlow(CloverDirac<double>(std::make_shared<Dirac>(m.state().source, Precision::f64, full))).sign();
}

}  // namespace trefoil
