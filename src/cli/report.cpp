#include "report.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <utility>

#include "trefoil/core/error.hpp"

namespace trefoil::cli {

void to_json(nlohmann::ordered_json& object, const TimeShare& part) {
  object = {{"name", part.name}, {"force_norm", part.force_norm}, {"time_share", part.time_share}};
}

void to_json(nlohmann::ordered_json& object, const Check& check) {
  object = {{"name", check.name}, {"error", check.error}, {"limit", check.limit}, {"passed", check.passed()}};
}

namespace {

constexpr const char* clear_line = "\r\033[K";

std::string text(const std::string& word) { return word; }
std::string text(int number) { return std::to_string(number); }
std::string text(std::uint64_t number) { return std::to_string(number); }
std::string text(double number) {
  if (std::isnan(number)) return "-";
  return std::abs(number) < 1e-5 ? fmt::format("{:.3g}", number) : fmt::format("{:.12g}", number);
}
std::string text(const Coordinates& x) { return fmt::format("{},{},{},{}", x[0], x[1], x[2], x[3]); }
template <class T>
std::string text(const std::vector<T>& items) {
  std::string line;
  for (const T& item : items) line += (line.empty() ? "" : "  ") + text(item);
  return line;
}

/// Labels and what stands to their right.
using Labelled = std::vector<std::pair<std::string, std::string>>;

void add(Labelled& table, const std::string& key, const auto& value) { table.emplace_back(key, text(value)); }
void add(Labelled& table, std::string key, const std::vector<double>& numbers) {
  for (const double number : numbers) table.emplace_back(std::exchange(key, ""), fmt::format("{:.10e}", number));
}
void add(Labelled& table, const std::string& key, const std::vector<TimeShare>& parts) {
  const auto columns = [](const std::string& norm, const std::string& time) {
    return fmt::format("{:>10}{:>8}", norm, time);
  };
  table.emplace_back(key, columns("force norm", "time"));
  for (const TimeShare& part : parts) {
    table.emplace_back("  " + part.name,
                       columns(std::isnan(part.force_norm) ? "-" : fmt::format("{:.4g}", part.force_norm),
                               std::isnan(part.time_share) ? "-" : fmt::format("{:.1f}%", 100 * part.time_share)));
  }
}
void add(Labelled& table, const std::string& key, const std::vector<Check>& checks) {
  table.emplace_back(key, fmt::format("{:>7}{:>8}", "error", "limit"));
  for (const Check& check : checks) {
    const std::string figures = check.obstacle.empty() ? fmt::format("{:.1e}{:>8.0e}", check.error, check.limit) : "";
    table.emplace_back("  " + check.name, fmt::format("{:>15}  {}", figures, check.passed() ? "passed" : "FAILED"));
  }
}

void add(Labelled& table, std::string key, const std::vector<std::string>& sentences) {
  for (const std::string& sentence : sentences) table.emplace_back(std::exchange(key, ""), sentence);
}
void add(Labelled& table, std::string key, const Rows& rows) {
  for (const std::vector<double>& row : rows) table.emplace_back(std::exchange(key, ""), text(row));
}
void add(Labelled& table, const std::string&, const Columns& columns) {
  Labelled lines(columns.front().second.size() + 1);
  for (const auto& [name, values] : columns) {
    lines[0].second += fmt::format("{:>18}", name);
    for (std::size_t i = 0; i < values.size(); ++i) {
      lines[i + 1].second += std::isnan(values[i]) ? fmt::format("{:>18}", "-") : fmt::format("{:>18.10e}", values[i]);
    }
  }
  table.insert(table.end(), lines.begin(), lines.end());
}

void put(nlohmann::ordered_json& object, const std::string& key, const auto& value) { object[key] = value; }
void put(nlohmann::ordered_json& object, const std::string&, const Columns& columns) {
  for (const auto& [name, values] : columns) object[name] = values;
}

std::string aligned(const Labelled& table) {
  std::size_t width = 0;
  for (const auto& line : table) width = std::max(width, line.first.size());
  std::string lines;
  for (const auto& [label, value] : table) lines += fmt::format("{:<{}}  {}\n", label, width, value);
  return lines;
}

}  // namespace

void add_estimate(Report& report, const std::string& name, const Estimate& estimate) {
  report.insert(report.end(), {{name, estimate.mean}, {name + "_error", estimate.error}});
  if (!estimate.why_no_error.empty()) report.emplace_back(name + "_error_reason", estimate.why_no_error);
  if (std::isnan(estimate.mean)) report.emplace_back(name + "_reason", estimate.why_no_error);
}

void print(const Report& report, bool json) {
  nlohmann::ordered_json object;
  Labelled table;
  for (const auto& row : report) {
    std::visit(
        [&](const auto& value) {
          put(object, row.first, value);
          add(table, row.first, value);
        },
        row.second);
  }
  const std::string output = json ? object.dump() + '\n' : aligned(table);
  if (std::fputs(output.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    throw Error("cannot write to standard output");
  }
}

void require_passed(const Report& report) {
  std::string failures;
  for (const auto& row : report) {
    const auto* checks = std::get_if<std::vector<Check>>(&row.second);
    if (checks == nullptr) continue;
    for (const Check& check : *checks) {
      if (check.passed()) continue;
      failures += (failures.empty() ? "" : "; ") + check.name + (check.obstacle.empty() ? "" : ": " + check.obstacle);
    }
  }
  if (!failures.empty()) throw Error("failed " + failures);
}

void tell(const Communicator& comm, const std::string& message) {
  if (comm.rank() == 0) fmt::print(stderr, "trefoil: {}\n", message);
}

void warn(const Communicator& comm, const std::string& message) { tell(comm, "warning: " + message); }

Progress::Progress(const Communicator& comm, bool verbose)
    : terminal_(comm.rank() == 0 && isatty(STDERR_FILENO) != 0), enabled_(terminal_ || (verbose && comm.rank() == 0)) {}

Progress::~Progress() {
  if (terminal_) std::fputs(clear_line, stderr);
}

void Progress::show(const std::string& line) {
  const auto now = std::chrono::steady_clock::now();
  if (!enabled_ || now - last_ < std::chrono::milliseconds(terminal_ ? 100 : 1000)) return;
  last_ = now;
  fmt::print(stderr, "{}{}{}", terminal_ ? clear_line : "", line, terminal_ ? "" : "\n");
}

SolverOptions Progress::watching(SolverOptions options, const std::string& label) {
  if (!enabled_) return options;
  options.progress = [this, label](const SolverReport& state) {
    show(fmt::format("{}: iteration {}, residual {:.2e}", label, state.iterations, state.residual));
  };
  return options;
}

}  // namespace trefoil::cli
