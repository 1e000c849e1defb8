// Rational approximations on a range of positive numbers, with the fewest poles that reach a relative accuracy.
#pragma once

#include <optional>
#include <vector>

#include "trefoil/hmc/terms.hpp"

namespace trefoil::detail {

/// That of actions and heatbaths.
inline constexpr double rational_accuracy = 1e-10;

/// constant + sum residues[k] / (z + shifts[k]). The shifts are positive, and rise.
struct Rational {
  double constant = 0;
  std::vector<double> residues;
  std::vector<double> shifts;

  double operator()(double z) const;
};

/// w(z) = (z + light) / (z + heavy), or z + light without a heavier shift.
struct ShiftRatio {
  double light = 0;
  std::optional<double> heavy{};

  double operator()(double z) const { return (z + light) / (heavy ? z + *heavy : 1); }
};

/// Refuses a range that no approximation covers.
void require_range(const SpectralRange& range);

/// w(z)^power for z in the range, and a power from 1/16 to 15/16 in size. Its poles lie between the two shifts, and
/// there are the fewer the closer those are. A negative power has positive residues. For -1/2 it is Zolotarev's optimal
/// approximation, and otherwise a nearly optimal one.
Rational approximate_power(const ShiftRatio& w, double power, const SpectralRange& range,
                           double accuracy = rational_accuracy);

/// The same for a negative power, where the accuracy is the root mean square over the modes of a Dirac operator.
Rational fit_power(const ShiftRatio& w, double power, const SpectralRange& range, double accuracy);

/// (z + zero) / (z + pole)
struct RationalFactor {
  double zero;
  double pole;
};

/// Zolotarev's approximation of z^(-1/2) with that many poles, but for a constant factor. The poles rise.
std::vector<RationalFactor> zolotarev_factors(int degree, const SpectralRange& range);
Rational product_of(const std::vector<RationalFactor>& factors);

/// a(z)^2 + z b(z)^2
struct SumOfSquares {
  Rational a;
  Rational b;
};

/// One over the product, exactly.
SumOfSquares inverse_as_squares(const std::vector<RationalFactor>& factors);

}  // namespace trefoil::detail
