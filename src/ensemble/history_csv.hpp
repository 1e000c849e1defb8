// The text of history.csv: as Trefoil writes it, and as it comes back from a spreadsheet.
#pragma once

#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "ensemble/record.hpp"

namespace trefoil::detail {

using Columns = std::vector<std::string>;

std::string csv_line(const Columns& columns, const HistoryRow& row);
/// The header, and the rows up to the trajectory `last`.
std::string csv_text(const Columns& columns, const HistoryRows& rows, int last = std::numeric_limits<int>::max());

/// Whether the text holds nothing but what `csv_text` writes for these rows, or the start of that.
bool is_plain_copy(std::string_view text, const HistoryRows& rows);

/// The rows of a history that a person may have sorted, annotated and saved with commas, semicolons or tabs. A row up
/// to the trajectory `needed` that cannot be read is an error; a later one may have been cut short, and is left out.
HistoryRows import_csv(std::string_view text, int needed);

}  // namespace trefoil::detail
