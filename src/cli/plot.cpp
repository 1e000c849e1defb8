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
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\">{}</text>\n", x, y, anchor, escaped(text));
}

std::string marks(const Curve& curve, const Axis& x, const Axis& y) {
  if (curve.error.empty() && curve.x.size() > 1) {
    std::string svg = R"(<polyline fill="none" stroke="#1f5fa8" stroke-linejoin="round" points=")";
    for (std::size_t i = 0; i < curve.x.size(); ++i) svg += fmt::format("{:.1f},{:.1f} ", x(curve.x[i]), y(curve.y[i]));
    return svg + "\"/>\n";
  }
  std::string svg;
  for (std::size_t i = 0; i < curve.x.size(); ++i) {
    svg +=
        fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"3\" fill=\"#1f5fa8\"/>\n", x(curve.x[i]), y(curve.y[i]));
    if (curve.error.empty() || std::isnan(curve.error[i])) continue;
    svg += fmt::format("<path d=\"M{:.1f} {:.1f}V{:.1f}\" stroke=\"#1f5fa8\"/>\n", x(curve.x[i]),
                       y(curve.y[i] - curve.error[i]), y(curve.y[i] + curve.error[i]));
  }
  return svg;
}

std::string panel(const Curve& curve, double top) {
  if (curve.y.empty() || curve.y.size() != curve.x.size()) return "";
  // The first trajectories of a long run would flatten all the others.
  const auto skipped =
      static_cast<std::ptrdiff_t>(curve.error.empty() && curve.x.front() == 1 ? curve.y.size() / 50 : 0);
  const auto [low, high] = std::minmax_element(curve.y.begin() + skipped, curve.y.end());
  const double room = curve.error.empty() ? 0 : 0.15 * (*high - *low) + 0.02 * std::abs(*high);  // for the bars
  const double bottom = top + panel_height;
  const Axis x(curve.x.front() - 1, curve.x.back(), 1, left_edge, right_edge);
  const Axis y(*low - room, *high + room, 1e-6 * std::max({std::abs(*low), std::abs(*high), 1e-12}), bottom, top);

  std::string svg = label(left_edge, top - 10, "start", curve.title);
  for (const double tick : y.ticks()) {
    svg += fmt::format("<path d=\"M{} {:.1f}H{}\" stroke=\"#ddd\"/>\n", left_edge, y(tick), right_edge);
    svg += label(left_edge - 8, y(tick) + 4, "end", fmt::format("{:.7g}", tick));
  }
  for (const double tick : x.ticks()) svg += label(x(tick), bottom + 18, "middle", fmt::format("{:.0f}", tick));
  return svg + marks(curve, x, y);
}

std::string picture(int height, const std::string& panels, const std::string& x_name) {
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 800 {0}\" font-family=\"sans-serif\" font-size=\"13\">\n"
      "<rect width=\"800\" height=\"{0}\" fill=\"white\"/>\n{1}{2}</svg>\n",
      height, panels, label((left_edge + right_edge) / 2, height - 10, "middle", x_name));
}

}  // namespace

std::string escaped(const std::string& text) {
  std::string safe;
  for (const char c : text) safe += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string(1, c);
  return safe;
}

std::string plot(const ChainHistory& history) {
  const auto of = [&](const char* column, const char* title, double top) {
    return panel({title, "", history.column("trajectory"), history.column(column)}, top);
  };
  return picture(540, of("plaquette", "plaquette", 30) + of("delta_h", "delta H", 290), "trajectory");
}

std::string figure(const Curve& curve) { return curve.y.empty() ? "" : picture(280, panel(curve, 30), curve.x_name); }

}  // namespace trefoil::cli
