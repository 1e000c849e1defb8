#include "ensemble/history_csv.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <sstream>
#include <utility>

#include "core/fail.hpp"
#include "io/text.hpp"

namespace trefoil::detail {
namespace {

using Cells = std::vector<std::string>;
/// Where each of Trefoil's columns stands in a line.
using Places = std::map<std::string, std::size_t>;

constexpr std::size_t max_columns = 1000;

bool is_column_name(std::string_view name) {
  constexpr std::array plain{"trajectory", "plaquette",      "delta_h",          "accepted",
                             "iterations", "reversed_links", "reversed_delta_h", "seconds"};
  constexpr std::array terms{"force_gauge", "force_two_flavours", "force_one_flavour", "force_ratio",
                             "force_heavy", "force_rational",     "force_doublet",     "force_regulator"};
  const auto is_force = [&](std::string_view term) {
    return name.starts_with(term) && name.find_first_not_of("_0123456789", term.size()) == std::string_view::npos;
  };
  return std::find(plain.begin(), plain.end(), name) != plain.end() ||
         std::any_of(terms.begin(), terms.end(), is_force);
}

/// The cells of each line that is not empty.
std::vector<Cells> split_lines(std::string_view text, char delimiter) {
  struct Found {
    std::vector<Cells> lines;
    Cells cells;
  } found;
  const auto end_cell = [](void* cell, std::size_t size, void* state) {
    Cells& cells = static_cast<Found*>(state)->cells;
    if (cells.size() <= max_columns) cells.emplace_back(trimmed({static_cast<const char*>(cell), size}));
  };
  const auto end_line = [](int, void* state) {
    Found& so_far = *static_cast<Found*>(state);
    so_far.lines.push_back(std::exchange(so_far.cells, {}));
  };
  csv_parser parser{};
  csv_init(&parser, 0);
  csv_set_delim(&parser, delimiter);
  const bool whole = csv_parse(&parser, text.data(), text.size(), end_cell, end_line, &found) == text.size();
  csv_fini(&parser, end_cell, end_line, &found);
  csv_free(&parser);
  if (!whole) fail("it cannot be read as CSV");
  for (const Cells& cells : found.lines) {
    if (cells.size() > max_columns) fail("it has more than {} columns", max_columns);
  }
  return std::move(found.lines);
}

/// Empty if this line is not the header.
Places places_in(const Cells& line) {
  Places places;
  std::string repeated;
  for (std::size_t k = 0; k < line.size(); ++k) {
    const std::string name = lower_case(line[k]);
    if (is_column_name(name) && !places.emplace(name, k).second) repeated = name;
  }
  if (!places.contains("trajectory") || places.size() < 2) return {};
  if (!repeated.empty()) fail("it has two columns {}", excerpt(repeated));
  return places;
}

/// With a decimal point or a decimal comma.
std::optional<double> number_in(std::string cell) try {
  std::replace(cell.begin(), cell.end(), ',', '.');
  return parse_real("", cell);
} catch (const Error&) {
  return {};
}

/// Cells that have slipped into the next column, or that group their thousands, fail this.
bool is_possible(const std::string& column, double value) {
  if (column == "plaquette") return std::abs(value) <= 1;
  if (column == "accepted") return value == 0 || value == 1;
  if (column != "trajectory" && column != "iterations") return true;
  return value == std::floor(value) && value >= 0;
}

HistoryRow parse_row(const Cells& line, const Places& places, std::size_t header_size) {
  HistoryRow row;
  const std::string number = excerpt(line[places.at("trajectory")]);
  for (std::size_t k = header_size; k < line.size(); ++k) {
    if (number_in(line[k])) fail("the row of trajectory {} has more numbers than the header has columns", number);
  }
  for (const auto& [name, place] : places) {
    if (place >= line.size()) fail("the row of trajectory {} has no cell for {}", number, name);
    if (line[place].empty() || line[place] == "NA") continue;
    const std::optional<double> value = number_in(line[place]);
    if (!value || !is_possible(name, *value)) {
      fail("{} is {} in the row of trajectory {}", name, excerpt(line[place]), number);
    }
    row[name] = *value;
  }
  return row;
}

/// Titles, notes, totals and empty rows have no trajectory, or no other number.
HistoryRows parse_rows(const std::vector<Cells>& lines, const Cells& header, int needed) {
  HistoryRows rows;
  const Places places = places_in(header);
  const std::size_t place = places.at("trajectory");
  for (const Cells& line : lines) {
    const double number = place < line.size() ? number_in(line[place]).value_or(0) : 0;
    if (number < 1 || number > std::numeric_limits<int>::max()) continue;
    if (std::count_if(line.begin(), line.end(), [](const std::string& cell) { return number_in(cell); }) < 2) continue;
    try {
      const HistoryRow row = parse_row(line, places, header.size());
      if (rows.emplace(static_cast<int>(number), row).first->second != row) {
        fail("it has two different rows for trajectory {}", number);
      }
    } catch (const Error&) {
      if (number <= needed) throw;
    }
  }
  return rows;
}

}  // namespace

std::string csv_line(const Columns& columns, const HistoryRow& row) {
  Cells cells;
  cells.reserve(columns.size());
  for (const std::string& name : columns) cells.push_back(row.contains(name) ? fmt::format("{}", row.at(name)) : "");
  return fmt::format("{}\n", fmt::join(cells, ","));
}

std::string csv_text(const Columns& columns, const HistoryRows& rows, int last) {
  std::string text = fmt::format("{}\n", fmt::join(columns, ","));
  for (const auto& [number, row] : rows) {
    if (number <= last) text += csv_line(columns, row);
  }
  return text;
}

bool is_plain_copy(std::string_view text, const HistoryRows& rows) {
  Columns columns;
  std::istringstream header{std::string(text.substr(0, text.find('\n')))};
  for (std::string name; std::getline(header, name, ',');) {
    if (!is_column_name(name) || columns.size() == max_columns) return false;
    columns.push_back(name);
  }
  return csv_text(columns, rows).starts_with(text);
}

HistoryRows import_csv(std::string_view text, int needed) {
  for (const char delimiter : {',', ';', '\t'}) {
    const std::vector<Cells> lines = split_lines(without_byte_order_mark(text), delimiter);
    for (const Cells& line : lines) {  // sorting may have moved the header anywhere
      if (!places_in(line).empty()) return parse_rows(lines, line, needed);
    }
  }
  fail("no line names its columns, such as trajectory and plaquette; it must be CSV, in UTF-8 and not UTF-16");
}

}  // namespace trefoil::detail
