#include "plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

namespace trefoil::cli {
namespace {

constexpr double left_edge = 80;
constexpr double right_edge = 770;
constexpr double panel_height = 200;

/// A range that ends on round numbers, and its place in the picture.
class Axis {
 public:
  Axis(double low, double high, double least_step, double from, double to) : from_(from), to_(to) {
    const double rough = std::max((high - low) / 6, least_step);
    const double decade = std::pow(10, std::floor(std::log10(rough)));
    step_ = decade * (rough <= decade ? 1 : rough <= 2 * decade ? 2 : rough <= 5 * decade ? 5 : 10);
    first_ = std::floor(low / step_);
    steps_ = std::max(1, static_cast<int>(std::ceil(high / step_) - first_));
  }

  /// Values outside lie on the edge.
  double operator()(double value) const {
    return from_ + (to_ - from_) * std::clamp((value / step_ - first_) / steps_, 0.0, 1.0);
  }

  [[nodiscard]] std::vector<double> ticks() const {
    std::vector<double> values;
    for (int k = 0; k <= steps_; ++k) values.push_back((first_ + k) * step_);
    return values;
  }

 private:
  double from_, to_, step_, first_;
  int steps_;
};

std::string label(double x, double y, const char* anchor, const std::string& text) {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\">{}</text>\n", x, y, anchor, text);
}

std::string panel(const ChainHistory& history, const std::string& column, const std::string& title, double top) {
  const std::vector<double> xs = history.column("trajectory");
  const std::vector<double> ys = history.column(column);
  if (ys.empty() || ys.size() != xs.size()) return "";
  // The first trajectories of a long run would flatten all the others.
  const auto skipped = static_cast<std::ptrdiff_t>(ys.size() / 50);
  const auto [low, high] = std::minmax_element(ys.begin() + skipped, ys.end());
  const double bottom = top + panel_height;
  const Axis x(xs.front() - 1, xs.back(), 1, left_edge, right_edge);
  const Axis y(*low, *high, 1e-6 * std::max(1.0, std::abs(*low)), bottom, top);

  std::string svg = label(left_edge, top - 10, "start", title);
  for (const double tick : y.ticks()) {
    svg += fmt::format("<path d=\"M{} {:.1f}H{}\" stroke=\"#ddd\"/>\n", left_edge, y(tick), right_edge);
    svg += label(left_edge - 8, y(tick) + 4, "end", fmt::format("{:.7g}", tick));
  }
  for (const double tick : x.ticks()) svg += label(x(tick), bottom + 18, "middle", fmt::format("{:.0f}", tick));
  svg += R"(<polyline fill="none" stroke="#1f5fa8" stroke-linejoin="round" points=")";
  for (std::size_t i = 0; i < xs.size(); ++i) svg += fmt::format("{:.1f},{:.1f} ", x(xs[i]), y(ys[i]));
  return svg + "\"/>\n";
}

}  // namespace

std::string plot(const ChainHistory& history) {
  return "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 800 540\" font-family=\"sans-serif\" "
         "font-size=\"13\">\n<rect width=\"800\" height=\"540\" fill=\"white\"/>\n" +
         panel(history, "plaquette", "plaquette", 30) + panel(history, "delta_h", "delta H", 290) +
         label((left_edge + right_edge) / 2, 530, "middle", "trajectory") + "</svg>\n";
}

}  // namespace trefoil::cli
