// A chain's history, on the first rank. The record holds it, and history.csv is a copy for people to read.
#pragma once

#include <functional>
#include <optional>

#include "ensemble/history_csv.hpp"

namespace trefoil::cli {

/// The record may go beyond the chain's trajectory, after a run was killed or an older checkpoint was put back. Those
/// later rows stay in it for as long as the chain repeats them.
class History {
 public:
  static constexpr const char* record_name = "checkpoint.record";
  static constexpr const char* csv_name = "history.csv";
  using Tell = std::function<void(const std::string&)>;

  /// Opens the history of a chain that has reached `trajectory`. Where the record does not reach that far, the rows
  /// come from the CSV. It keeps the columns of terms that the run no longer has.
  History(const std::filesystem::path& folder, Columns columns, int trajectory, Tell tell);

  /// Whether the record has another plaquette for the chain's trajectory, as far as its digits go.
  [[nodiscard]] bool contradicts(double plaquette) const;
  /// Makes history.csv show the chain. A file with changes that are not Trefoil's is set aside first.
  void rewrite_csv();

  /// Whether the record has this row for the next trajectory already, apart from the time that it took.
  [[nodiscard]] bool repeats(const Row& row) const;
  [[nodiscard]] bool has_later_rows() const { return rows_.upper_bound(trajectory_) != rows_.end(); }
  /// Writes all rows to a CSV in that folder, and cuts the record back to the chain.
  void set_aside_later_rows(const std::filesystem::path& aside);
  /// Puts the row of the next trajectory on the disk.
  void record(const Row& row);
  /// Makes that trajectory part of the chain, and shows it.
  void advance();

  /// The values that a column has after the given trajectory.
  [[nodiscard]] std::vector<double> column(const std::string& name, int after = 0) const;

 private:
  using Stamp = std::pair<std::uintmax_t, std::filesystem::file_time_type>;

  void load();
  [[nodiscard]] Stamp stamp_of_csv() const;

  std::filesystem::path record_, csv_;
  Columns columns_;
  int trajectory_;
  Tell tell_;
  Rows rows_;
  bool imported_ = false;
  Stamp left_as_;  ///< the size and time of the CSV after Trefoil's last write
};

}  // namespace trefoil::cli
