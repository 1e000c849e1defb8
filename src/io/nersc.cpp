#include <map>

#include "io/layout.hpp"

namespace trefoil::detail {
namespace {

class Header {
 public:
  explicit Header(InputFile& file) : text_(file.head(max_header_bytes)) {
    for (std::size_t end = text_.find('\n'); end != std::string::npos; end = text_.find('\n', bytes_)) {
      const std::string_view line = std::string_view(text_).substr(bytes_, end - bytes_);
      bytes_ = end + 1;
      if (trimmed(line) == "END_HEADER") return;
      const std::size_t equals = line.find('=');
      if (equals == std::string_view::npos) continue;
      const std::string_view value = trimmed(line.substr(equals + 1));
      if (!value.empty()) values_.emplace(trimmed(line.substr(0, equals)), value);
    }
    if (file.size() > max_header_bytes) {
      fail("the NERSC header has no END_HEADER in its first {} bytes", max_header_bytes);
    }
    fail("the file is cut short: the NERSC header has no END_HEADER");
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  [[nodiscard]] std::optional<std::string_view> find(std::string_view key) const {
    const auto [first, last] = values_.equal_range(key);
    if (first == last) return {};
    for (auto other = first; other != last; ++other) {
      if (other->second == first->second) continue;
      fail("the NERSC header gives {} twice, as {} and as {}", key, excerpt(first->second), excerpt(other->second));
    }
    return first->second;
  }

  [[nodiscard]] std::string_view at(std::string_view key) const {
    const auto value = find(key);
    if (!value) fail("the NERSC header has no {}", key);
    return *value;
  }

 private:
  std::string text_;
  std::size_t bytes_ = 0;
  std::multimap<std::string_view, std::string_view> values_;
};

/// Good to one unit in the last printed place, but never to more than the rounding of 32-bit links.
Stated parse_plaquette(std::string_view text) {
  const double value = parse_real("PLAQUETTE", text);
  const std::string_view digits = text.substr(0, text.find_first_of("eE"));
  const std::size_t point = digits.find('.');
  double place = point == std::string_view::npos ? 0 : -static_cast<double>(digits.size() - point - 1);
  if (digits.size() < text.size()) place += std::strtod(std::string(text.substr(digits.size() + 1)).c_str(), nullptr);
  return {value, std::max(1e-6, std::pow(10.0, place))};
}

}  // namespace

bool starts_like_nersc(std::string_view head) {
  return trimmed(without_byte_order_mark(head)).starts_with("BEGIN_HEADER");
}

Layout parse_nersc(InputFile& file) {
  const Header header(file);
  Layout layout{.format = GaugeFormat::nersc, .offset = header.bytes()};

  const std::string_view type = header.at("DATATYPE");
  if (type == "4D_SU3_GAUGE") {
    layout.site_shape = {4, 2, 3};
  } else if (type != "4D_SU3_GAUGE_3x3") {
    fail("DATATYPE is {}; only 4D_SU3_GAUGE and 4D_SU3_GAUGE_3x3 can be read", excerpt(type));
  }
  for (int mu = 0; mu < 4; ++mu) {
    const std::string key = fmt::format("DIMENSION_{}", mu + 1);
    layout.extents[mu] = parse_int(key, header.at(key));
  }

  const std::string_view reals = header.find("FLOATING_POINT").value_or("IEEE32");
  const std::string_view order = reals.substr(std::min<std::size_t>(6, reals.size()));
  if (!(reals.starts_with("IEEE32") || reals.starts_with("IEEE64")) ||
      !(order.empty() || order == "BIG" || order == "LITTLE")) {
    fail("FLOATING_POINT is {}; it must be IEEE32 or IEEE64, followed by BIG or LITTLE", excerpt(reals));
  }
  layout.real_bytes = reals.starts_with("IEEE32") ? 4 : 8;
  layout.order = order == "LITTLE" ? std::endian::little : std::endian::big;
  layout.order_is_a_guess = order.empty();

  if (const auto sum = header.find("CHECKSUM")) {
    layout.checksum = ChecksumKind::nersc;
    layout.sums[0] = parse_hex("CHECKSUM", *sum);
  }
  if (const auto plaquette = header.find("PLAQUETTE")) layout.plaquette = parse_plaquette(*plaquette);
  // Sites take a multiple of 8 bytes, so a line end that an editor has put after them cannot be data.
  std::uint64_t bytes = file.size() - layout.offset;
  const std::string tail = file.read(file.size() - bytes % 8, bytes % 8);
  if (tail == "\n" || tail == "\r\n") bytes -= tail.size();
  layout.require_data_bytes(bytes);
  return layout;
}

}  // namespace trefoil::detail
