// checkpoint.record: the rows of a chain's history, in a file that only Trefoil writes. Each line is a JSON object
// behind its CRC-32; docs/files.md gives the format.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "trefoil/ensemble/history.hpp"

namespace trefoil::detail {

/// By trajectory.
using HistoryRows = std::map<int, HistoryRow>;

struct HistoryRecord {
  HistoryRows rows;
  /// Some line is not what was written. A last line that was cut short does not count: its trajectory never ended.
  bool damaged = false;
};

/// A line of a record, without its end.
std::string with_crc(const std::string& object);
/// Nothing if the line is damaged.
std::optional<std::string> without_crc(const std::string& line);

HistoryRecord read_record(const std::filesystem::path& path);
std::string record_text(const HistoryRows& rows);
std::string record_line(const HistoryRow& row);

}  // namespace trefoil::detail
