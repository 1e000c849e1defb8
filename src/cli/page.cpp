#include "page.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "plot.hpp"

namespace trefoil::cli {
namespace {

constexpr const char* page_style = R"(
body { font: 16px/1.45 sans-serif; color: #222; background: white; max-width: 76em; margin: 2em auto; padding: 0 1em; }
table { border-collapse: collapse; }
th, td { text-align: left; padding: 0.25em 2em 0.25em 0; border-bottom: 1px solid #ddd; }
li { margin-bottom: 0.3em; }
.plots { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(32em, 100%), 1fr)); gap: 0 1em; }
)";

/// With two digits of the error in brackets, such as 0.5905(32).
std::string with_error(const Estimate& estimate) {
  if (std::isnan(estimate.mean)) return "none";
  if (!(estimate.error > 0)) return fmt::format("{:.5g}, without an error", estimate.mean);
  const int decimals = std::clamp(1 - static_cast<int>(std::floor(std::log10(estimate.error))), 0, 20);
  return fmt::format("{:.{}f}({:.0f})", estimate.mean, decimals, estimate.error * std::pow(10, decimals));
}

std::string table_row(const std::string& name, const Estimate& estimate) {
  return fmt::format("<tr><td>{}</td><td>{}</td><td>{}</td></tr>\n", escaped(name), with_error(estimate),
                     std::isnan(estimate.tau) ? "" : fmt::format("{:.1f}", estimate.tau));
}

}  // namespace

std::string page(const std::string& title, const ChainReport& chain) {
  const std::vector<double> accepted = chain.history.column("accepted", chain.thermalisation);
  std::string html = fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\"/>\n<title>{0}</title>\n<style>{1}</style>\n"
      "</head>\n<body>\n<h1>{0}</h1>\n<p>The chain has {2} trajectories, of which the last {3} are averaged.",
      escaped(title), page_style, chain.checkpoint.trajectory, accepted.size());
  if (!accepted.empty()) html += fmt::format(" Their acceptance is {:.0f}%.", 100 * estimate_mean(accepted).mean);
  html += "</p>\n<h2>Can it be trusted?</h2>\n<ul>\n";
  for (const std::string& warning : chain.analysis.warnings) html += fmt::format("<li>{}</li>\n", escaped(warning));
  if (chain.analysis.warnings.empty()) html += "<li>Nothing that was measured speaks against it.</li>\n";
  html +=
      "</ul>\n<h2>Results</h2>\n<p>They are in lattice units. Errors include the autocorrelation, whose time tau is "
      "counted "
      "in measurements.</p>\n<table>\n<tr><th>quantity</th><th>value</th><th>tau</th></tr>\n";
  for (const auto& [name, estimate] : chain.analysis.quantities) html += table_row(name, estimate);
  html += "</table>\n<h2>Histories and effective masses</h2>\n<div class=\"plots\">\n";
  for (const Curve& curve : chain.analysis.curves) html += figure(curve);
  return html + "</div>\n</body>\n</html>\n";
}

}  // namespace trefoil::cli
