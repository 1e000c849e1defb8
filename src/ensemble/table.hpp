// A TOML table that knows its keys. Each error gives the line, and the nearest valid name where there is one.
#pragma once

#include <toml++/toml.h>

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "trefoil/lattice/lattice.hpp"

namespace trefoil::detail {

using Names = std::vector<std::string>;

/// One value, and the key that it stands under.
class TomlEntry {
 public:
  TomlEntry(std::string key, const toml::node& node) : key_(std::move(key)), node_(&node) {}

  [[noreturn]] void refuse(const std::string& reason) const;

  [[nodiscard]] double number() const;
  /// Strictly between the two.
  [[nodiscard]] double number(double above, double below = std::numeric_limits<double>::infinity()) const;
  [[nodiscard]] std::int64_t whole(std::int64_t least, std::int64_t most) const;
  [[nodiscard]] int count(int least, int most = 1'000'000'000) const { return static_cast<int>(whole(least, most)); }
  /// Extents, or the sizes of a block.
  [[nodiscard]] Coordinates four_counts() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool flag() const;
  /// In any letter case.
  template <class T>
  [[nodiscard]] T choice(const std::map<std::string, T>& choices) const {
    Names names;
    for (const auto& pair : choices) names.push_back(pair.first);
    return choices.at(one_of(names));
  }
  [[nodiscard]] bool is_text() const { return node_->is_string(); }
  [[nodiscard]] bool is_list() const { return node_->is_array(); }
  /// A single value counts as a list of one. A size of 0 allows any up to 64.
  [[nodiscard]] std::vector<TomlEntry> list(std::size_t size = 0) const;

 private:
  friend class TomlTable;
  [[nodiscard]] std::string one_of(const Names& names) const;

  std::string key_;
  const toml::node* node_;
};

class TomlTable {
 public:
  /// Refuses any other key.
  TomlTable(TomlEntry entry, const Names& keys);

  [[nodiscard]] std::optional<TomlEntry> find(const std::string& key) const;
  [[nodiscard]] TomlEntry at(const std::string& key) const;
  /// The other keys as TOML, in the order of their names.
  [[nodiscard]] std::string text_without(const Names& keys) const;

 private:
  TomlEntry entry_;
};

}  // namespace trefoil::detail
