// The error of a force adds to delta H in proportion to the modes that it affects. Few of them are low, while the poles
// that serve those cost the most. So a least-squares fit to the density of the modes needs far cheaper poles than a
// uniform approximation.
//
// For given poles the residues are linear. The logarithms of the poles come from Gauss and Newton's method.
#include <Eigen/QR>
#include <algorithm>
#include <cmath>

#include "hmc/rational.hpp"

namespace trefoil::detail {
namespace {

/// Modes in an interval of ln z, at x = z / largest. The first term is that of a chiral condensate, on a coarse
/// lattice. The second is that of free quarks.
double density_of_modes(double x) { return 0.002 * std::sqrt(x) + 12 * std::pow(x / (1 + 3 * x), 2); }

class Fit {
 public:
  Fit(const ShiftRatio& w, double power, const SpectralRange& range, int poles) : logs_(poles) {
    const int points = 16 * (poles + 2);
    z_ = Eigen::ArrayXd::LinSpaced(points, std::log(range.least), std::log(range.largest)).exp();
    weights_ = (z_ / range.largest).unaryExpr(&density_of_modes).sqrt().matrix().normalized();
    scales_ = weights_.array() * z_.unaryExpr([&](double z) { return std::pow(w(z), -power); });
    const double low = std::log(range.least + w.light);
    const double high = std::log(w.heavy.value_or(4 * range.largest + w.light));
    for (int k = 0; k < poles; ++k) logs_[k] = low + (k + 0.5) / poles * (high - low);
    for (int round = 0; round < 40 && improve(); ++round) {
    }
  }

  /// Whether the relative error has at most that root mean square, and is nowhere large.
  [[nodiscard]] bool reaches(double accuracy) const {
    const Solution best = solve(logs_);
    return best.errors.norm() <= accuracy && (best.factors.tail(logs_.size()).array() > 0).all() &&
           (best.errors.array().abs() <= std::max(accuracy, 0.05) * weights_.array()).all();
  }

  [[nodiscard]] Rational rational() const {
    Eigen::VectorXd logs = logs_;
    std::sort(logs.begin(), logs.end());
    const Eigen::VectorXd factors = solve(logs).factors;
    Rational r{factors[0], {}, {}};
    for (int k = 0; k < logs.size(); ++k) {
      r.shifts.push_back(std::exp(logs[k]));
      r.residues.push_back(factors[k + 1] * r.shifts.back());
    }
    return r;
  }

 private:
  struct Solution {
    Eigen::VectorXd factors;  ///< of 1, and of each shift / (z + shift)
    Eigen::VectorXd errors;   ///< relative, and weighted
  };

  [[nodiscard]] Solution solve(const Eigen::VectorXd& logs) const {
    Eigen::MatrixXd terms(z_.size(), logs.size() + 1);
    terms.col(0) = scales_;
    for (int k = 0; k < logs.size(); ++k) terms.col(k + 1) = scales_ / (z_ * std::exp(-logs[k]) + 1);
    const Eigen::VectorXd factors = terms.householderQr().solve(weights_);
    return {factors, terms * factors - weights_};
  }

  /// Returns whether it is worth going on.
  bool improve() {
    constexpr double difference = 1e-4;
    const Eigen::VectorXd errors = solve(logs_).errors;
    Eigen::MatrixXd slopes(errors.size(), logs_.size());
    for (int k = 0; k < logs_.size(); ++k)
      slopes.col(k) = (solve(logs_ + difference * Eigen::VectorXd::Unit(logs_.size(), k)).errors - errors) / difference;
    Eigen::VectorXd step = slopes.householderQr().solve(-errors);
    step /= std::max(1.0, 2 * step.lpNorm<Eigen::Infinity>());
    for (; step.lpNorm<Eigen::Infinity>() > 1e-3; step /= 2) {
      if (!(solve(logs_ + step).errors.norm() < errors.norm())) continue;
      logs_ += step;
      return true;
    }
    return false;
  }

  Eigen::VectorXd logs_;  ///< of the shifts
  Eigen::ArrayXd z_;
  Eigen::VectorXd weights_;
  Eigen::ArrayXd scales_;  ///< the weights over the function
};

}  // namespace

Rational fit_power(const ShiftRatio& w, double power, const SpectralRange& range, double accuracy) {
  constexpr int most_poles = 16;
  Rational uniform = approximate_power(w, power, range, accuracy);
  for (int poles = 1; poles <= std::min<int>(static_cast<int>(uniform.shifts.size()), most_poles); ++poles) {
    if (const Fit fit(w, power, range, poles); fit.reaches(accuracy)) return fit.rational();
  }
  return uniform;
}

}  // namespace trefoil::detail
