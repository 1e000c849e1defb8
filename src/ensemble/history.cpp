#include "ensemble/history.hpp"

#include <algorithm>

#include "ensemble/files.hpp"
#include "io/input_file.hpp"

namespace trefoil::cli {
namespace {

constexpr std::uint64_t max_csv_bytes = std::uint64_t{1} << 28;

/// Empty if there is no such file, and nothing if it is too long.
std::optional<std::string> csv_content(const std::filesystem::path& path) {
  if (!exists(path) || is_empty(path)) return "";
  return detail::naming(path, [&]() -> std::optional<std::string> {
    detail::InputFile file(path);
    if (file.size() > max_csv_bytes) return {};
    return file.head(max_csv_bytes);
  });
}

/// One unit in the last digit of the shortest text for that number.
double last_place(double value) {
  const std::string text = fmt::format("{}", std::abs(value));
  return text.find('e') != std::string::npos ? 1e-4 : std::pow(10.0, 2 - static_cast<double>(text.size()));
}

}  // namespace

History::History(const std::filesystem::path& folder, Columns columns, int trajectory, Tell tell)
    : record_(folder / record_name),
      csv_(folder / csv_name),
      columns_(std::move(columns)),
      trajectory_(trajectory),
      tell_(std::move(tell)) {
  load();
  for (const auto& numbered : rows_) {
    for (const auto& cell : numbered.second) {
      if (std::find(columns_.begin(), columns_.end(), cell.first) != columns_.end()) continue;
      columns_.insert(columns_.end() - 1, cell.first);
    }
  }
  replace_file(record_, record_text(rows_));
}

void History::load() {
  const bool has_record = exists(record_);
  Record found = has_record ? detail::naming(record_, [&] { return read_record(record_); }) : Record{};
  rows_ = std::move(found.rows);
  if (!has_record || found.damaged || (rows_.empty() ? 0 : rows_.rbegin()->first) < trajectory_) {
    const std::optional<std::string> text = csv_content(csv_);
    detail::naming(csv_, [&] {
      if (!text) detail::fail("it has more than {} bytes", max_csv_bytes);
      if (is_plain_copy(*text, rows_)) return;
      imported_ = !rows_.contains(trajectory_);
      rows_.merge(import_csv(*text, trajectory_));
    });
  }
  if (found.damaged) {
    tell_(fmt::format("{} is damaged, and is now {}", record_.string(), set_aside(record_).string()));
  }
}

bool History::contradicts(double plaquette) const {
  if (imported_ || !rows_.contains(trajectory_) || !rows_.at(trajectory_).contains("plaquette")) return false;
  const double recorded = rows_.at(trajectory_).at("plaquette");
  return std::abs(plaquette - recorded) > std::max(1e-11, last_place(recorded));
}

void History::rewrite_csv() {
  if (const std::optional<std::string> text = csv_content(csv_); !text || !is_plain_copy(*text, rows_)) {
    tell_(fmt::format("{} had been changed; that version is now {}", csv_.string(), set_aside(csv_).string()));
  }
  replace_file(csv_, csv_text(columns_, rows_, trajectory_));
  left_as_ = stamp_of_csv();
}

bool History::repeats(const Row& row) const {
  if (!rows_.contains(trajectory_ + 1)) return false;
  Row earlier = rows_.at(trajectory_ + 1);
  earlier["seconds"] = row.at("seconds");
  return earlier == row;
}

void History::set_aside_later_rows(const std::filesystem::path& aside) {
  replace_file(aside / csv_name, csv_text(columns_, rows_));
  rows_.erase(rows_.upper_bound(trajectory_), rows_.end());
  replace_file(record_, record_text(rows_));
}

void History::record(const Row& row) {
  if (!rows_.emplace(trajectory_ + 1, row).second) return;
  if (!exists(record_)) return replace_file(record_, record_text(rows_));
  OutputFile file(record_, "a");
  file.write(record_line(row));
  file.sync();
}

void History::advance() {
  ++trajectory_;
  if (stamp_of_csv() != left_as_) return rewrite_csv();
  OutputFile(csv_, "a").write(csv_line(columns_, rows_.at(trajectory_)));
  left_as_ = stamp_of_csv();
}

History::Stamp History::stamp_of_csv() const {
  std::error_code missing;
  return {file_size(csv_, missing), last_write_time(csv_, missing)};
}

std::vector<double> History::column(const std::string& name, int after) const {
  std::vector<double> values;
  for (const auto& [number, row] : rows_) {
    if (number > after && number <= trajectory_ && row.contains(name)) values.push_back(row.at(name));
  }
  return values;
}

}  // namespace trefoil::cli
