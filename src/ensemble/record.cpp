#include "ensemble/record.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <fstream>
#include <limits>
#include <nlohmann/json.hpp>
#include <system_error>

#include "core/fail.hpp"
#include "io/checksum.hpp"

namespace trefoil::detail {
namespace {

constexpr int record_version = 1;
constexpr std::size_t max_record_line = 1 << 16;

/// Empty if the line is damaged.
HistoryRow parse_record_line(const std::string& line) {
  const std::optional<std::string> object = without_crc(line);
  if (!object || line.size() > max_record_line) return {};
  try {
    return nlohmann::json::parse(*object).get<HistoryRow>();
  } catch (const nlohmann::json::exception&) {
    return {};
  }
}

}  // namespace

std::string with_crc(const std::string& object) { return fmt::format("{:08x} {}", crc_of(object), object); }

std::optional<std::string> without_crc(const std::string& line) {
  constexpr std::size_t crc_width = 9;
  if (line.size() <= crc_width || with_crc(line.substr(crc_width)) != line) return {};
  return line.substr(crc_width);
}

HistoryRecord read_record(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  HistoryRecord record;
  for (std::string line; std::getline(file, line);) {
    HistoryRow row = parse_record_line(line);
    if (row.contains("record_version")) {
      if (row["record_version"] == record_version) continue;
      fail("it has the format version {}; this build reads {}", row["record_version"], record_version);
    }
    if (const double number = row["trajectory"]; number >= 1 && number <= std::numeric_limits<int>::max()) {
      record.rows[static_cast<int>(number)] = row;
    } else if (!file.eof()) {
      record.damaged = true;
    }
  }
  if (!file.eof()) fail("cannot read it: {}", std::generic_category().message(errno));
  return record;
}

std::string record_line(const HistoryRow& row) { return with_crc(nlohmann::json(row).dump()) + '\n'; }

std::string record_text(const HistoryRows& rows) {
  std::string text = with_crc(nlohmann::json{{"record_version", record_version}}.dump()) + '\n';
  for (const auto& numbered : rows) text += record_line(numbered.second);
  return text;
}

}  // namespace trefoil::detail
