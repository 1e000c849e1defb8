// A chain's history, on the first rank. The record holds it, and history.csv is a copy for people to read.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <utility>

#include "ensemble/history_csv.hpp"
#include "ensemble/record.hpp"
#include "trefoil/core/communicator.hpp"
#include "trefoil/ensemble/history.hpp"

namespace trefoil::detail {

/// Takes a sentence on what was done unasked.
using Tell = std::function<void(const std::string&)>;

/// The record may go beyond the chain's trajectory, after a run was killed or an older checkpoint was put back. Those
/// later rows stay in it for as long as the chain repeats them.
class HistoryFiles {
 public:
  static constexpr const char* record_name = "checkpoint.record";
  static constexpr const char* csv_name = "history.csv";

  /// Opens the history of a chain that has reached `trajectory`. Where the record does not reach that far, the rows
  /// come from the CSV. It keeps the columns of terms that the run no longer has.
  HistoryFiles(const std::filesystem::path& folder, Columns columns, int trajectory, Tell tell);

  /// Whether the record has another plaquette for the chain's trajectory, as far as its digits go.
  [[nodiscard]] bool contradicts(double plaquette) const;
  /// Makes history.csv show the chain. A file with changes that are not Trefoil's is set aside first.
  void rewrite_csv();

  /// Whether the record has this row for the next trajectory already, apart from the time that it took.
  [[nodiscard]] bool repeats(const HistoryRow& row) const;
  [[nodiscard]] bool has_later_rows() const { return rows_.upper_bound(trajectory_) != rows_.end(); }
  /// Writes all rows to a CSV in that folder, and cuts the record back to the chain.
  void set_aside_later_rows(const std::filesystem::path& aside);
  /// Puts the row of the next trajectory on the disk.
  void record(const HistoryRow& row);
  /// Makes that trajectory part of the chain, and shows it.
  void advance();

  /// The rows up to the chain's trajectory.
  [[nodiscard]] ChainHistory so_far() const;

 private:
  using Stamp = std::pair<std::uintmax_t, std::filesystem::file_time_type>;

  [[nodiscard]] Stamp stamp_of_csv() const;

  std::filesystem::path record_, csv_;
  Columns columns_;
  int trajectory_;
  Tell tell_;
  HistoryRows rows_;
  bool imported_ = false;
  Stamp left_as_;  ///< the size and time of the CSV after Trefoil's last write
};

/// The first rank's, on all. Collective.
ChainHistory history_of_first_rank(const Communicator& comm, const ChainHistory& history);

}  // namespace trefoil::detail
