#include "gauge/flow_scales.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"

namespace trefoil {
namespace {

constexpr double scale_level = 0.3;

/// t^2 E between its points, from the polynomial through the six nearest.
class EnergyCurve {
 public:
  EnergyCurve(std::span<const double> time, std::span<const double> energy) : time_(time), energy_(energy) {}

  /// t^2 E, or t times its derivative.
  [[nodiscard]] double at(double t, bool slope) const {
    const std::ptrdiff_t count = std::min<std::ptrdiff_t>(6, std::ssize(time_));
    const std::ptrdiff_t first = std::clamp<std::ptrdiff_t>(std::ranges::lower_bound(time_, t) - time_.begin() - 3, 0,
                                                            std::ssize(time_) - count);
    double value = 0;
    double derivative = 0;
    for (std::ptrdiff_t i = first; i < first + count; ++i) {
      double term = time_[i] * time_[i] * energy_[i];
      double term_derivative = 0;
      for (std::ptrdiff_t j = first; j < first + count; ++j) {
        if (j == i) continue;
        term_derivative = (term_derivative * (t - time_[j]) + term) / (time_[i] - time_[j]);
        term *= (t - time_[j]) / (time_[i] - time_[j]);
      }
      value += term;
      derivative += term_derivative;
    }
    return slope ? t * derivative : value;
  }

  /// The first time at which it reaches the level, or NaN.
  [[nodiscard]] double crossing(double level, bool slope) const {
    const auto passed = std::ranges::find_if(time_, [&](double t) { return at(t, slope) >= level; });
    if (passed == time_.end() || passed == time_.begin()) return NAN;
    double low = passed[-1];
    double high = *passed;
    for (int round = 0; round < 50; ++round) {
      const double middle = (low + high) / 2;
      (at(middle, slope) < level ? low : high) = middle;
    }
    return low;
  }

 private:
  std::span<const double> time_;
  std::span<const double> energy_;
};

}  // namespace

bool detail::has_passed_scales(const FlowReport& report, double reach) {
  if (report.time.size() < 6) return false;
  const EnergyCurve curve(report.time, report.clover_energy);
  const double t = report.time[report.time.size() - 2];
  return std::min(curve.at(t, false), curve.at(t, true)) >= reach * scale_level;
}

FlowScales flow_scales(std::span<const double> time, std::span<const double> clover_energy,
                       std::span<const double> space_energy, double anisotropy) {
  if (time.empty() || clover_energy.size() != time.size() || space_energy.size() != time.size()) {
    detail::fail("flow_scales: the three lists must have one length, and not be empty");
  }
  const EnergyCurve whole(time, clover_energy);
  const EnergyCurve space(time, space_energy);
  FlowScales scales{whole.crossing(scale_level, false), std::sqrt(whole.crossing(scale_level, true))};
  if (const double t = space.crossing(scale_level / 2, true); !std::isnan(t)) {
    scales.anisotropy = anisotropy * std::sqrt(space.at(t, true) / (whole.at(t, true) - space.at(t, true)));
  }
  if (std::isnan(scales.t0 + scales.w0))
    scales.why_none = fmt::format("it is not reached by the flow time {:.3g}", time.back());
  if (anisotropy == 1 || std::abs(scales.anisotropy / anisotropy - 1) <= 0.05) return scales;
  if (!std::isnan(scales.anisotropy)) {
    scales.why_none = fmt::format("the flow assumed the anisotropy {:.3g} and measured {:.3g}; flow again with that",
                                  anisotropy, scales.anisotropy);
  }
  if (scales.why_none.empty()) scales.why_none = "the flow does not give the anisotropy";
  scales.t0 = scales.w0 = NAN;
  return scales;
}

}  // namespace trefoil
