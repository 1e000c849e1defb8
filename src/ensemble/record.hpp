// checkpoint.record: the rows of a chain's history, in a file that only Trefoil writes. Each line is a JSON object
// behind its CRC-32; docs/files.md gives the format.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace trefoil::cli {

/// What one trajectory measured, by the names of the columns.
using Row = std::map<std::string, double>;
/// By trajectory.
using Rows = std::map<int, Row>;

struct Record {
  Rows rows;
  /// Some line is not what was written. A last line that was cut short does not count: its trajectory never ended.
  bool damaged = false;
};

Record read_record(const std::filesystem::path& path);
std::string record_text(const Rows& rows);
std::string record_line(const Row& row);

}  // namespace trefoil::cli
