#include "ensemble/history.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <optional>
#include <system_error>
#include <vector>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "ensemble/checkpoint.hpp"
#include "ensemble/files.hpp"
#include "ensemble/measurement_files.hpp"
#include "io/input_file.hpp"
#include "trefoil/ensemble/chain.hpp"
#include "trefoil/ensemble/checkpoint.hpp"

namespace trefoil::detail {
namespace {

constexpr std::uint64_t max_csv_bytes = std::uint64_t{1} << 28;

/// Empty if there is no such file, and nothing if it is too long.
std::optional<std::string> csv_content(const std::filesystem::path& path) {
  if (!exists(path) || is_empty(path)) return "";
  return naming(path, [&]() -> std::optional<std::string> {
    InputFile file(path);
    if (file.size() > max_csv_bytes) return {};
    return file.head(max_csv_bytes);
  });
}

/// One unit in the last digit of the shortest text for that number.
double last_place(double value) {
  const std::string text = fmt::format("{}", std::abs(value));
  return text.find('e') != std::string::npos ? 1e-4 : std::pow(10.0, 2 - static_cast<double>(text.size()));
}

struct FoundRows : HistoryRecord {
  bool imported = false;  ///< the row of the chain's trajectory is not from the record
};

/// The record's rows, and those of the CSV if the record is damaged or does not reach `trajectory`. It only reads.
FoundRows find_rows(const std::filesystem::path& folder, int trajectory) {
  const std::filesystem::path record = folder / HistoryFiles::record_name;
  const std::filesystem::path csv = folder / HistoryFiles::csv_name;
  const bool has_record = exists(record);
  FoundRows found{has_record ? naming(record, [&] { return read_record(record); }) : HistoryRecord{}};
  HistoryRows& rows = found.rows;
  if (has_record && !found.damaged && (rows.empty() ? 0 : rows.rbegin()->first) >= trajectory) return found;
  const std::optional<std::string> text = csv_content(csv);
  naming(csv, [&] {
    if (!text) fail("it has more than {} bytes", max_csv_bytes);
    if (is_plain_copy(*text, rows)) return;
    found.imported = !rows.contains(trajectory);
    rows.merge(import_csv(*text, trajectory));
  });
  return found;
}

ChainHistory rows_up_to(const HistoryRows& rows, int trajectory) {
  return {HistoryRows(rows.begin(), rows.upper_bound(trajectory))};
}

}  // namespace

HistoryFiles::HistoryFiles(const std::filesystem::path& folder, Columns columns, int trajectory, Tell tell)
    : record_(folder / record_name),
      csv_(folder / csv_name),
      columns_(std::move(columns)),
      trajectory_(trajectory),
      tell_(std::move(tell)) {
  FoundRows found = find_rows(folder, trajectory);
  rows_ = std::move(found.rows);
  imported_ = found.imported;
  if (found.damaged) tell_(fmt::format("{} is damaged, and is now {}", record_.string(), set_aside(record_).string()));
  for (const auto& numbered : rows_) {
    for (const auto& cell : numbered.second) {
      if (std::find(columns_.begin(), columns_.end(), cell.first) != columns_.end()) continue;
      columns_.insert(columns_.end() - 1, cell.first);
    }
  }
  replace_file(record_, record_text(rows_));
}

bool HistoryFiles::contradicts(double plaquette) const {
  if (imported_ || !rows_.contains(trajectory_) || !rows_.at(trajectory_).contains("plaquette")) return false;
  const double recorded = rows_.at(trajectory_).at("plaquette");
  return std::abs(plaquette - recorded) > std::max(1e-11, last_place(recorded));
}

void HistoryFiles::rewrite_csv() {
  if (const std::optional<std::string> text = csv_content(csv_); !text || !is_plain_copy(*text, rows_)) {
    tell_(fmt::format("{} had been changed; that version is now {}", csv_.string(), set_aside(csv_).string()));
  }
  replace_file(csv_, csv_text(columns_, rows_, trajectory_));
  left_as_ = stamp_of_csv();
}

bool HistoryFiles::repeats(const HistoryRow& row) const {
  if (!rows_.contains(trajectory_ + 1)) return false;
  HistoryRow earlier = rows_.at(trajectory_ + 1);
  earlier["seconds"] = row.at("seconds");
  return earlier == row;
}

void HistoryFiles::set_aside_later_rows(const std::filesystem::path& aside) {
  replace_file(aside / csv_name, csv_text(columns_, rows_));
  rows_.erase(rows_.upper_bound(trajectory_), rows_.end());
  replace_file(record_, record_text(rows_));
}

void HistoryFiles::record(const HistoryRow& row) {
  if (!rows_.emplace(trajectory_ + 1, row).second) return;
  if (!exists(record_)) return replace_file(record_, record_text(rows_));
  OutputFile file(record_, "a");
  file.write(record_line(row));
  file.sync();
}

void HistoryFiles::advance() {
  ++trajectory_;
  if (stamp_of_csv() != left_as_) return rewrite_csv();
  OutputFile(csv_, "a").write(csv_line(columns_, rows_.at(trajectory_)));
  left_as_ = stamp_of_csv();
}

HistoryFiles::Stamp HistoryFiles::stamp_of_csv() const {
  std::error_code missing;
  return {file_size(csv_, missing), last_write_time(csv_, missing)};
}

ChainHistory HistoryFiles::so_far() const { return rows_up_to(rows_, trajectory_); }

ChainHistory history_of_first_rank(const Communicator& comm, const ChainHistory& history) {
  std::string bytes;  // CBOR, since JSON's text has no infinity
  on_first_rank(comm, [&] { nlohmann::json::to_cbor(history.rows, bytes); });
  return {nlohmann::json::from_cbor(from_rank(comm, 0, std::move(bytes))).get<HistoryRows>()};
}

}  // namespace trefoil::detail

namespace trefoil {

std::vector<double> ChainHistory::column(const std::string& name, int after) const {
  std::vector<double> values;
  for (const auto& [number, row] : rows) {
    if (number > after && row.contains(name)) values.push_back(row.at(name));
  }
  return values;
}

namespace {

StoredChain read_without_measurements(const Communicator& comm, const std::filesystem::path& folder) {
  using namespace detail;
  const Checkpoint checkpoint = read_checkpoint(comm, CheckpointFiles(folder).newest(comm));
  const int last = checkpoint.trajectory;
  ChainHistory history;
  on_first_rank(comm, [&] { history = rows_up_to(find_rows(folder, last).rows, last); });
  return {checkpoint, history_of_first_rank(comm, history)};
}

}  // namespace

ChainHistory read_history(const Communicator& comm, const std::filesystem::path& folder) {
  return read_without_measurements(comm, folder).history;
}

StoredChain read_chain(const Communicator& comm, const std::filesystem::path& folder) {
  using namespace detail;
  StoredChain chain = read_without_measurements(comm, folder);
  std::string record;
  on_first_rank(comm, [&] { record = MeasurementFiles(folder).read_record(); });
  record = from_rank(comm, 0, std::move(record));
  agree(comm, [&] { chain.measurements = parse_measurements(record, chain.history); });
  int raised = 0;
  on_first_rank(comm, [&] {
    const std::filesystem::path path = folder / raised_thermalisation_file;
    if (exists(path) && !(std::ifstream(path) >> raised)) fail("{} holds no number", path.string());
  });
  raised = static_cast<int>(from_first_rank(comm, raised));
  chain.thermalisation = std::max(raised, chain.checkpoint.last_unchecked);
  return chain;
}

}  // namespace trefoil
