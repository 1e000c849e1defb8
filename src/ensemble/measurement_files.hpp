// The folder `measurements` of a chain. Its record is only ever appended to, and the CSV files are copies of that.
// docs/files.md gives the format. Nothing here is collective.
#pragma once

#include <filesystem>
#include <functional>

#include "ensemble/measure_entry.hpp"
#include "trefoil/ensemble/history.hpp"
#include "trefoil/ensemble/measurements.hpp"

namespace trefoil::detail {

class MeasurementFiles {
 public:
  explicit MeasurementFiles(const std::filesystem::path& run_folder)
      : run_folder_(run_folder), folder_(run_folder / "measurements") {}

  /// The whole record. It is empty if there is none.
  [[nodiscard]] std::string read_record() const;
  void append(const MeasureEntry& entry, int trajectory, double plaquette, const Measurement& result) const;
  /// A file with a line that the new one lacks is set aside first, and `tell` hears of that.
  void write_csv(const ChainMeasurements& measurements, const std::function<void(const std::string&)>& tell) const;

 private:
  std::filesystem::path run_folder_;
  std::filesystem::path folder_;
};

/// The last result of each measurement and trajectory, of those in a record that are for these tables and this history.
ChainMeasurements parse_measurements(const std::string& record, const std::vector<MeasureEntry>& entries,
                                     const ChainHistory& history);
/// The same, for the table of each name that was measured last.
ChainMeasurements parse_measurements(const std::string& record, const ChainHistory& history);

}  // namespace trefoil::detail
