#include "cli/hmc/history.hpp"

#include <fmt/format.h>

#include <charconv>
#include <sstream>

#include "io/bytes.hpp"

namespace trefoil::cli {
namespace {

using namespace detail;

std::vector<std::string> cells_of(const std::string& line) {
  std::vector<std::string> cells;
  std::istringstream text(line + ',');
  for (std::string cell; std::getline(text, cell, ',');) cells.emplace_back(trimmed(cell));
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
  std::string contents = file.head(file.size());
  if (contents.starts_with("\xef\xbb\xbf")) contents.erase(0, 3);
  std::istringstream lines(contents);
  std::string text;
  std::getline(lines, text);
  const std::vector<std::string> names = cells_of(text);
  if (names[0] != "trajectory") fail("its first column is {}, not trajectory", excerpt(names[0]));
  for (const std::string& name : names) {
    if (std::find(columns_.begin(), columns_.end(), name) == columns_.end()) columns_.insert(columns_.end() - 1, name);
  }
  // What follows the checkpoint's row may be cut anywhere, and is not read.
  for (int number = 2, last = 0; last < trajectory && std::getline(lines, text); ++number) {
    if (trimmed(text).empty()) continue;
    const std::vector<std::string> cells = cells_of(text);
    if (cells.size() != names.size()) fail("line {} has {} of {} columns", number, cells.size(), names.size());
    Row row;
    for (std::size_t k = 0; k < cells.size(); ++k) {
      const char* end = cells[k].data() + cells[k].size();
      if (cells[k].empty() || std::from_chars(cells[k].data(), end, row[names[k]]).ptr == end) continue;
      fail("line {}: {} is not a number", number, excerpt(cells[k]));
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
