// The text in headers of files.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace trefoil::detail {

/// Without white space, NULs and quotes at either end.
std::string_view trimmed(std::string_view text);

std::string lower_case(std::string text);

/// Editors and spreadsheets may put that mark before UTF-8.
std::string_view without_byte_order_mark(std::string_view text);

/// A file's text, shortened and in printable characters, for a message.
std::string excerpt(std::string_view text);

/// As the content of an XML element, and back. Control characters and bytes that are not UTF-8 are refused.
std::string xml_escaped(std::string_view text);
std::string xml_unescaped(std::string_view text);

/// The whole of `text` as a finite number. `name` says what it is in the message.
int parse_int(std::string_view name, std::string_view text);
double parse_real(std::string_view name, std::string_view text);
std::uint32_t parse_hex(std::string_view name, std::string_view text);

}  // namespace trefoil::detail
