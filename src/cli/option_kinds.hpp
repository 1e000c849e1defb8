// Options of each kind of value, on CLI11.
#pragma once

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <limits>

namespace trefoil::cli {

/// The values that an option takes, and their name in a message.
template <class T>
struct Allowed {
  const char* description;
  T least = std::numeric_limits<T>::lowest();
  T most = std::numeric_limits<T>::max();

  /// Decimal, with nothing left over. CLI11 would take "010" as octal, "-1" as a huge seed, and "nan" as a number.
  [[nodiscard]] T parse(const std::string& option, const std::string& text) const {
    const std::string word = CLI::detail::trim_copy(text);
    const char* last = word.data() + word.size();
    T value{};
    const auto [end, error] = std::from_chars(word.data() + (word.starts_with('+') ? 1 : 0), last, value);
    if (error == std::errc() && end == last && value >= least && value <= most) return value;
    throw CLI::ValidationError(option, fmt::format("\"{}\" is not {}", text, description));
  }

  [[nodiscard]] std::array<T, 4> parse_four(const std::string& option, const std::string& text) const {
    const std::vector<std::string> words = CLI::detail::split(text, ',');
    if (words.size() != 4) throw CLI::ValidationError(option, fmt::format("\"{}\" is not four numbers X,Y,Z,T", text));
    return {parse(option, words[0]), parse(option, words[1]), parse(option, words[2]), parse(option, words[3])};
  }
};

inline const Allowed<double> finite{"a finite number"};
inline const Allowed<int> natural{"a whole number, 0 or above", 0};
inline const Allowed<std::uint64_t> any_seed{natural.description};
inline const Allowed<int> positive{"a whole number above 0", 1};

inline std::vector<std::string> two_words(const std::string& option, const std::string& text, const char* form) {
  std::vector<std::string> words = CLI::detail::split(text, ',');
  if (words.size() != 2) throw CLI::ValidationError(option, fmt::format("\"{}\" is not two numbers {}", text, form));
  return words;
}

template <class T, class Target>
CLI::Option* add_number(CLI::App& app, const std::string& name, Target& target, Allowed<T> allowed,
                        const std::string& help) {
  const auto store = [&target, name, allowed](const std::string& text) { target = allowed.parse(name, text); };
  return app.add_option_function<std::string>(name, store, help)->type_name(std::is_integral_v<T> ? "N" : "NUMBER");
}

template <class T, class Target>
CLI::Option* add_four(CLI::App& app, const std::string& name, Target& target, Allowed<T> allowed,
                      const std::string& help) {
  const auto store = [&target, name, allowed](const std::string& text) { target = allowed.parse_four(name, text); };
  return app.add_option_function<std::string>(name, store, help)->type_name("X,Y,Z,T");
}

template <class T>
CLI::Option* add_choice(CLI::App& app, const std::string& name, T& target, const std::map<std::string, T>& choices,
                        const std::string& help) {
  const auto store = [&target, choices](const std::string& text) { target = choices.at(text); };
  return app.add_option_function<std::string>(name, store, help)->transform(CLI::IsMember(choices, CLI::ignore_case));
}

inline CLI::Option* add_file(CLI::App& app, const std::string& name, std::string& target, const std::string& help) {
  // An unset shell variable must not select the built-in field, or drop an output.
  const auto named = [](const std::string& text) { return std::string(text.empty() ? "the file name is empty" : ""); };
  return app.add_option(name, target, help)->type_name("FILE")->check(named);
}

}  // namespace trefoil::cli
