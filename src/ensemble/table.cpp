#include "ensemble/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <sstream>

#include "core/fail.hpp"
#include "io/text.hpp"
#include "lattice/rank_grid.hpp"

namespace trefoil::detail {
namespace {

std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)}));
    }
  }
  return row.back();
}

std::string advice(const std::string& name, const Names& names) {
  const std::string typed = lower_case(name.substr(0, 64));
  const auto nearer = [&](const auto& a, const auto& b) { return edit_distance(typed, a) < edit_distance(typed, b); };
  return fmt::format("the nearest is \"{}\" (of {})", *std::min_element(names.begin(), names.end(), nearer),
                     fmt::join(names, ", "));
}

}  // namespace

void TomlEntry::refuse(const std::string& reason) const {
  fail("line {}: {} {}", node_->source().begin.line, key_, reason);
}

double TomlEntry::number() const {
  const std::optional<double> value = node_->is_number() ? node_->value<double>() : std::nullopt;
  if (!value || !std::isfinite(*value)) refuse("must be a finite number, without quotes");
  return *value;
}

double TomlEntry::number(double above, double below) const {
  const double value = number();
  if (value <= above) refuse(fmt::format("is {}, and must be above {}", value, above));
  if (value >= below) refuse(fmt::format("is {}, and must be below {}", value, below));
  return value;
}

std::int64_t TomlEntry::whole(std::int64_t least, std::int64_t most) const {
  std::optional<std::int64_t> value = node_->value_exact<std::int64_t>();
  if (const double real = node_->value_exact<double>().value_or(0.5);
      std::abs(real) < 1e15 && real == std::floor(real)) {
    value = static_cast<std::int64_t>(real);
  }
  if (!value || *value < least || *value > most)
    refuse(fmt::format("must be a whole number from {} to {}", least, most));
  return *value;
}

Coordinates TomlEntry::four_counts() const {
  const std::vector<TomlEntry> entries = list(4);
  Coordinates counts{};
  for (int mu = 0; mu < 4; ++mu) counts[mu] = entries[mu].count(1, max_extent);
  return counts;
}

std::string TomlEntry::text() const {
  std::string value = node_->value_or(std::string());
  if (value.empty() || value.find('\0') != std::string::npos) refuse("must be a text in quotes, and not empty");
  return value;
}

std::string TomlEntry::one_of(const Names& names) const {
  std::string name = lower_case(text());
  if (std::find(names.begin(), names.end(), name) == names.end()) {
    refuse(fmt::format("cannot be {}; {}", excerpt(text()), advice(name, names)));
  }
  return name;
}

std::vector<TomlEntry> TomlEntry::list(std::size_t size) const {
  std::vector<TomlEntry> entries;
  if (const toml::array* array = node_->as_array()) {
    for (const toml::node& node : *array) entries.emplace_back(key_, node);
  } else {
    entries.push_back(*this);
  }
  if (size > 0 && entries.size() != size) refuse(fmt::format("must be a list of {}, not of {}", size, entries.size()));
  if (entries.size() > 64) refuse("has more than 64 entries");
  return entries;
}

TomlTable::TomlTable(TomlEntry entry, const Names& keys) : entry_(std::move(entry)) {
  if (!entry_.node_->is_table())
    entry_.refuse(fmt::format("must be one table, with the keys {}", fmt::join(keys, ", ")));
  for (const auto& [key, node] : *entry_.node_->as_table()) {
    if (std::find(keys.begin(), keys.end(), key.str()) != keys.end()) continue;
    fail("line {}: {} has no key {}; {}", node.source().begin.line, entry_.key_, excerpt(key.str()),
         advice(std::string(key.str()), keys));
  }
}

std::optional<TomlEntry> TomlTable::find(const std::string& key) const {
  const toml::node* node = entry_.node_->as_table()->get(key);
  return node != nullptr ? std::optional(TomlEntry(key, *node)) : std::nullopt;
}

TomlEntry TomlTable::at(const std::string& key) const {
  const std::optional<TomlEntry> entry = find(key);
  if (!entry) entry_.refuse("needs the key " + key);
  return *entry;
}

bool TomlEntry::flag() const {
  if (!node_->is_boolean()) refuse("must be true or false");
  return node_->as_boolean()->get();
}

std::string TomlTable::text_without(const Names& keys) const {
  toml::table rest = *entry_.node_->as_table();
  for (const std::string& key : keys) rest.erase(key);
  std::ostringstream text;
  if (!rest.empty()) text << rest;
  return text.str();
}

}  // namespace trefoil::detail
