// history.csv, on the first rank.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/hmc/files.hpp"

namespace trefoil::cli {

class History {
 public:
  using Row = std::map<std::string, double>;

  /// Cuts any file back to the given trajectory. It keeps the columns of terms that the run no longer has.
  History(const std::filesystem::path& path, std::vector<std::string> columns, int trajectory);

  void add(const Row& row);
  void sync() { file_->sync(); }

  /// The values that a column has after the given trajectory.
  [[nodiscard]] std::vector<double> column(const std::string& name, int after = 0) const;

 private:
  void read(const std::filesystem::path& path, int trajectory);
  [[nodiscard]] std::string line(const Row& row) const;

  std::vector<std::string> columns_;
  std::vector<Row> rows_;
  std::optional<OutputFile> file_;
};

}  // namespace trefoil::cli
