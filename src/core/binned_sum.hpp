// A sum of doubles whose bits do not depend on the order or the grouping of its terms.
//
// The binary places of all doubles are cut into fixed bins of 40 bits. A term is split into its digits in those bins,
// and each bin is summed by itself, as an integer and without carries. Only the three bins from the largest term's
// downwards are kept, so what a term loses is at most 2^-80 of the largest, and is the same in any order.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

namespace trefoil::detail {

/// Holds up to 2^23 terms.
class BinnedSum {
 public:
  explicit BinnedSum(double term) {
    if (term == 0) return;
    if (!std::isfinite(term)) {
      top_ = not_finite;
      digits_[std::isnan(term) ? 2 : term > 0 ? 0 : 1] = 1;
      return;
    }
    top_ = (std::ilogb(term) - lowest_place) / bin_bits;
    double rest = std::ldexp(term, -top_place());
    for (std::int64_t& digit : digits_) {
      digit = static_cast<std::int64_t>(rest);
      rest = (rest - static_cast<double>(digit)) * bin_ratio;
    }
  }

  BinnedSum& operator+=(BinnedSum other) {
    if (other.top_ > top_) std::swap(*this, other);
    const std::int64_t below = top_ - other.top_;
    for (std::int64_t k = below; k < std::ssize(digits_); ++k) digits_[k] += other.digits_[k - below];
    return *this;
  }

  [[nodiscard]] double value() const {
    const auto digit = [&](int k) { return static_cast<double>(digits_[k]); };
    if (top_ == not_finite) {
      if (digits_[2] > 0 || (digits_[0] > 0 && digits_[1] > 0)) return std::numeric_limits<double>::quiet_NaN();
      return digits_[0] > 0 ? HUGE_VAL : -HUGE_VAL;
    }
    return std::ldexp(digit(0) + digit(1) / bin_ratio + digit(2) / bin_ratio / bin_ratio, top_place());
  }

 private:
  static constexpr int bin_bits = 40;
  static constexpr double bin_ratio = std::int64_t{1} << bin_bits;
  static constexpr int lowest_place = -1074;
  /// Far above all bins. The digits then count the terms that are +infinity, -infinity and NaN.
  static constexpr std::int64_t not_finite = 1000;

  [[nodiscard]] int top_place() const { return lowest_place + bin_bits * static_cast<int>(top_); }

  std::int64_t top_ = 0;  // the bin of the first digit
  std::array<std::int64_t, 3> digits_{};
};

}  // namespace trefoil::detail
