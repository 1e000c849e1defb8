#include "ensemble/measurement_files.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "core/fail.hpp"
#include "ensemble/files.hpp"
#include "ensemble/record.hpp"
#include "io/checksum.hpp"
#include "io/input_file.hpp"

namespace trefoil::detail {
namespace {

using nlohmann::json;

constexpr int measurements_version = 1;
constexpr const char* measurements_record = "measurements.record";

std::string whole_file(const std::filesystem::path& path) {
  if (!exists(path)) return "";
  return naming(path, [&] {
    InputFile file(path);
    return file.read(0, file.size());
  });
}

std::set<std::string> lines_of(const std::string& text) {
  std::istringstream stream(text);
  std::set<std::string> lines;
  for (std::string line; std::getline(stream, line);) lines.insert(line);
  return lines;
}

/// Empty if none has succeeded. The column that numbers the rows of one trajectory comes first.
std::string measurement_csv(const std::map<int, Measurement>& series) {
  std::string text;
  for (const auto& [trajectory, result] : series) {
    if (result.columns.empty()) continue;
    std::vector<std::string> names;
    for (const auto& column : result.columns) {
      const std::string& name = column.first;
      names.insert(name == "time" || name == "t" || name == "number" ? names.begin() : names.end(), name);
    }
    if (text.empty()) text = fmt::format("trajectory,{}\n", fmt::join(names, ","));
    for (std::size_t row = 0; row < result.columns.begin()->second.size(); ++row) {
      text += std::to_string(trajectory);
      for (const std::string& name : names) text += fmt::format(",{}", result.columns.at(name).at(row));
      text += '\n';
    }
  }
  return text;
}

void for_each_measurement(const std::string& record, const std::function<void(const json&)>& use) {
  std::istringstream lines(record);
  for (std::string line; std::getline(lines, line);) {
    const std::optional<std::string> text = without_crc(line);
    if (!text) continue;  // it is measured again
    try {
      const json object = json::parse(*text);
      if (object.at("version") != measurements_version) {
        fail("{} has the format version {}; this build reads {}", measurements_record, object.at("version").dump(),
             measurements_version);
      }
      use(object);
    } catch (const json::exception& error) {
      fail("{} is damaged: {}", measurements_record, error.what());
    }
  }
}

/// For each name, the checksum of the keys that decide its results.
using Requests = std::map<std::string, std::uint32_t>;

ChainMeasurements results_for(const std::string& record, const Requests& requests, const ChainHistory& history) {
  ChainMeasurements found;
  for (const auto& request : requests) found[request.first];
  for_each_measurement(record, [&](const json& object) {
    const auto request = requests.find(object.at("name"));
    const auto row = history.rows.find(object.at("trajectory"));
    if (request == requests.end() || request->second != object.at("request") || row == history.rows.end()) return;
    const auto plaquette = row->second.find("plaquette");
    if (plaquette == row->second.end() || plaquette->second != object.at("plaquette").get<double>()) return;
    found[request->first][row->first] = {object.at("columns"), object.at("error")};
  });
  return found;
}

}  // namespace

std::string MeasurementFiles::read_record() const { return whole_file(folder_ / measurements_record); }

void MeasurementFiles::append(const MeasureEntry& entry, int trajectory, double plaquette,
                              const Measurement& result) const {
  const json object{{"version", measurements_version},
                    {"name", entry.name},
                    {"request", crc_of(entry.request)},
                    {"trajectory", trajectory},
                    {"plaquette", plaquette},
                    {"columns", result.columns},
                    {"error", result.error}};
  naming(folder_, [&] { create_directories(folder_); });
  OutputFile file(folder_ / measurements_record, "ab");
  // A line begins with its break, since the last one may have been cut short.
  file.write('\n' + with_crc(object.dump(-1, ' ', false, json::error_handler_t::replace)));
  file.sync();
}

void MeasurementFiles::write_csv(const ChainMeasurements& measurements,
                                 const std::function<void(const std::string&)>& tell) const {
  for (const auto& [name, series] : measurements) {
    const std::filesystem::path path = folder_ / (name + ".csv");
    const std::string text = measurement_csv(series);
    const std::string before = whole_file(path);
    if (text == before) continue;
    if (!std::ranges::includes(lines_of(text), lines_of(before))) {
      const std::filesystem::path aside = new_aside_folder(run_folder_) / path.filename();
      rename(path, aside);
      tell(fmt::format("{} held other results, and is now {}", path.string(), aside.string()));
    }
    if (!text.empty()) replace_file(path, text);
  }
}

ChainMeasurements parse_measurements(const std::string& record, const std::vector<MeasureEntry>& entries,
                                     const ChainHistory& history) {
  Requests requests;
  for (const MeasureEntry& entry : entries) requests[entry.name] = crc_of(entry.request);
  return results_for(record, requests, history);
}

ChainMeasurements parse_measurements(const std::string& record, const ChainHistory& history) {
  Requests last;
  for_each_measurement(record, [&](const json& object) { last[object.at("name")] = object.at("request"); });
  return results_for(record, last, history);
}

}  // namespace trefoil::detail
