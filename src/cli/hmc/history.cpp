#include "cli/hmc/history.hpp"

#include <fmt/format.h>

#include <sstream>

#include "io/input_file.hpp"
#include "io/text.hpp"

namespace trefoil::cli {
namespace {

using namespace detail;

constexpr int max_line_bytes = 1 << 16;
constexpr std::size_t max_columns = 1000;

/// Those of the next line, or none at the end of the file.
std::vector<std::string> next_cells(std::istream& file, std::string& line) {
  if (!file.getline(line.data(), max_line_bytes + 1)) {
    if (!file.eof()) fail("it cannot be read, or has a line of more than {} bytes", max_line_bytes);
    return {};
  }
  std::vector<std::string> cells;
  std::istringstream text(line.substr(0, file.gcount() - (file.eof() ? 0 : 1)) + ',');
  for (std::string cell; std::getline(text, cell, ',');) cells.emplace_back(trimmed(cell));
  if (cells.size() > max_columns) fail("it has more than {} columns", max_columns);
  return cells;
}

}  // namespace

History::History(const std::filesystem::path& path, std::vector<std::string> columns, int trajectory)
    : columns_(std::move(columns)) {
  if (trajectory > 0 && exists(path)) naming(path, [&] { read(path, trajectory); });
  std::string text = fmt::format("{}\n", fmt::join(columns_, ","));
  for (const Row& row : rows_) text += line(row);
  replace_file(path, text);
  file_.emplace(path, "a");
}

void History::read(const std::filesystem::path& path, int trajectory) {
  InputFile file(path);
  std::istream& lines = file.stream(file.head(3) == "\xef\xbb\xbf" ? 3 : 0);
  std::string line(max_line_bytes + 1, '\0');
  const std::vector<std::string> names = next_cells(lines, line);
  if (names.empty()) fail("the file is empty");
  if (names[0] != "trajectory") fail("its first column is {}, not trajectory", excerpt(names[0]));
  for (const std::string& name : names) {
    if (std::find(columns_.begin(), columns_.end(), name) == columns_.end()) columns_.insert(columns_.end() - 1, name);
  }
  // What follows the checkpoint's row may be cut anywhere, and is not read.
  for (int number = 2, last = 0; last < trajectory; ++number) {
    const std::vector<std::string> cells = next_cells(lines, line);
    if (cells.empty()) break;
    if (cells.size() == 1 && cells[0].empty()) continue;
    if (cells.size() != names.size()) fail("line {} has {} of {} columns", number, cells.size(), names.size());
    Row row;
    for (std::size_t k = 0; k < cells.size(); ++k) {
      if (!cells[k].empty())
        row[names[k]] = parse_real(fmt::format("{} in line {}", excerpt(names[k]), number), cells[k]);
    }
    if (row["trajectory"] > trajectory) break;
    if (!(row["trajectory"] >= last + 1)) fail("line {}: the trajectories are out of order", number);
    last = static_cast<int>(row["trajectory"]);
    rows_.push_back(row);
  }
}

std::string History::line(const Row& row) const {
  std::vector<std::string> cells;
  cells.reserve(columns_.size());
  for (const std::string& name : columns_) cells.push_back(row.contains(name) ? fmt::format("{}", row.at(name)) : "");
  return fmt::format("{}\n", fmt::join(cells, ","));
}

void History::add(const Row& row) {
  file_->write(line(row));
  rows_.push_back(row);
}

std::vector<double> History::column(const std::string& name, int after) const {
  std::vector<double> values;
  for (const Row& row : rows_) {
    if (row.at("trajectory") > after && row.contains(name)) values.push_back(row.at(name));
  }
  return values;
}

}  // namespace trefoil::cli
