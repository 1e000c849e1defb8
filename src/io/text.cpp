#include "io/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/fail.hpp"

namespace trefoil::detail {
namespace {

constexpr std::array<std::pair<char, std::string_view>, 4> entities{
    {{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'\r', "&#13;"}}};

template <class T, class Form>
T parse(std::string_view name, std::string_view text, Form form, const char* expected) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, form);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) {
    fail("{} is {}, not {}", name, excerpt(text), expected);
  }
  return value;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  using namespace std::string_view_literals;
  constexpr std::string_view blank = " \t\r\n\"'\0"sv;
  const std::size_t first = text.find_first_not_of(blank);
  return first == std::string_view::npos ? ""sv : text.substr(first, text.find_last_not_of(blank) - first + 1);
}

std::string excerpt(std::string_view text) {
  std::string shown(text.substr(0, 60));
  std::replace_if(
      shown.begin(), shown.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return '"' + shown + (text.size() > shown.size() ? "...\"" : "\"");
}

int parse_int(std::string_view name, std::string_view text) { return parse<int>(name, text, 10, "a whole number"); }

double parse_real(std::string_view name, std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  return parse<double>(name, text, std::chars_format::general, "a number");
}

std::uint32_t parse_hex(std::string_view name, std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
  return parse<std::uint32_t>(name, text, 16, "a 32-bit hexadecimal number");
}

std::string xml_escaped(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const auto* entity = std::find_if(entities.begin(), entities.end(), [&](const auto& e) { return e.first == c; });
    if (entity != entities.end()) {
      escaped += entity->second;
    } else if (static_cast<unsigned char>(c) >= ' ' || c == '\n' || c == '\t') {
      escaped += c;
    } else {
      fail("XML cannot hold the control character {}", int{c});
    }
  }
  return escaped;
}

std::string xml_unescaped(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const auto* entity =
        std::find_if(entities.begin(), entities.end(), [&](const auto& e) { return text.starts_with(e.second); });
    plain += entity != entities.end() ? entity->first : text[0];
    text.remove_prefix(entity != entities.end() ? entity->second.size() : 1);
  }
  return plain;
}

}  // namespace trefoil::detail
