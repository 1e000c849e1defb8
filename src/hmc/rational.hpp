// Rational approximations on a range of positive numbers, with the fewest poles that reach `rational_accuracy`.
#pragma once

#include <vector>

namespace trefoil::detail {

/// Relative.
inline constexpr double rational_accuracy = 1e-10;

/// constant + sum residues[k] / (z + shifts[k]). None of them is negative.
struct Rational {
  double constant = 0;
  std::vector<double> residues;
  std::vector<double> shifts;

  double operator()(double z) const;
};

/// Zolotarev's optimal approximation of z^(-1/2).
Rational inverse_square_root(double low, double high);

/// A nearly optimal one of z^-power, for a power between 1/4 and 3/4.
Rational inverse_power(double power, double low, double high);

}  // namespace trefoil::detail
