#include "io/text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <locale>

#include "core/fail.hpp"

namespace trefoil::detail {
namespace {

struct Entity {
  std::string_view plain, escaped;
};

/// Grid searches a record for the last of these, and then parses the record as one of its own.
constexpr std::array<Entity, 5> entities{
    {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\r", "&#13;"}, {"usqcdInfo", "usqcd&#73;nfo"}}};

/// Puts the member `to` of each entity in place of its member `from`.
std::string with_entities_replaced(std::string_view text, auto from, auto to) {
  std::string result;
  while (!text.empty()) {
    const auto* entity =
        std::find_if(entities.begin(), entities.end(), [&](const auto& e) { return text.starts_with(e.*from); });
    result += entity != entities.end() ? entity->*to : text.substr(0, 1);
    text.remove_prefix(entity != entities.end() ? (entity->*from).size() : 1);
  }
  return result;
}

bool is_utf8(std::string_view text) {
  const std::u8string bytes(text.begin(), text.end());
  std::mbstate_t state{};
  const auto& utf8 = std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  return utf8.length(state, bytes.data(), bytes.data() + bytes.size(), bytes.size()) == std::ssize(bytes);
}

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

std::string lower_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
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
  for (const unsigned char c : text) {
    if (c < ' ' && c != '\n' && c != '\r' && c != '\t') fail("XML cannot hold the control character {}", int{c});
  }
  if (!is_utf8(text)) fail("the text {} is not UTF-8", excerpt(text));
  return with_entities_replaced(text, &Entity::plain, &Entity::escaped);
}

std::string xml_unescaped(std::string_view text) {
  return with_entities_replaced(text, &Entity::escaped, &Entity::plain);
}

}  // namespace trefoil::detail
