// LIME containers, which hold ILDG and SciDAC files.
#include <sstream>

#include "io/layout.hpp"
#include "lattice/rank_grid.hpp"

namespace trefoil::detail {
namespace {

constexpr std::size_t max_records = 10000;
constexpr std::uint64_t max_metadata_bytes = 16 * max_header_bytes;

struct Record {
  std::string type;
  std::uint64_t offset;
  std::uint64_t bytes;
};

std::vector<Record> list_records(InputFile& file) {
  constexpr std::size_t header_bytes = 144;
  std::vector<Record> records;
  for (std::uint64_t at = 0; at < file.size();) {
    // A few stray bytes after the last record are harmless; the start of another record means that it is lost.
    const std::string header = file.read(at, std::min<std::uint64_t>(header_bytes, file.size() - at));
    const bool magic = header.size() >= 4 && decode<std::uint32_t>(header.data(), std::endian::big) == lime_magic;
    if (header.size() < header_bytes && !magic) break;
    if (header.size() < header_bytes) fail("the file is cut short: it ends in the header of a LIME record");
    if (!magic) fail("the file is damaged: no LIME record starts at byte {}", at);
    if (records.size() == max_records) fail("the file has more than {} LIME records", max_records);
    const Record record{header.substr(16, header.find('\0', 16) - 16), at + header_bytes,
                        decode<std::uint64_t>(&header[8], std::endian::big)};
    if (record.bytes > file.size() - record.offset) {
      fail("the file is cut short: the record {} has {} of its {} bytes", excerpt(record.type),
           file.size() - record.offset, record.bytes);
    }
    records.push_back(record);
    at = record.offset + (record.bytes + 7) / 8 * 8;
    if (at > file.size()) fail("the file is cut short: the record {} lacks its padding", excerpt(record.type));
  }
  return records;
}

/// A record of metadata. Real files hold ill-formed XML, so this only looks for <tag>value</tag>.
class Xml {
 public:
  Xml() = default;
  Xml(InputFile& file, const Record& record) : type_(record.type) {
    if (record.bytes > max_header_bytes) fail("the record {} is longer than {} bytes", type_, max_header_bytes);
    text_ = file.read(record.offset, record.bytes);
  }

  explicit operator bool() const { return !type_.empty(); }

  [[nodiscard]] std::optional<std::string_view> verbatim(const std::string& tag) const {
    const std::size_t open = text_.find('<' + tag + '>');
    const std::size_t close = text_.find("</" + tag, open);
    if (close == std::string::npos) return {};
    const std::size_t first = open + tag.size() + 2;
    return std::string_view(text_).substr(first, close - first);
  }

  [[nodiscard]] std::optional<std::string_view> find(const std::string& tag) const {
    const auto value = verbatim(tag);
    return value ? trimmed(*value) : value;
  }

  [[nodiscard]] std::string_view at(const std::string& tag) const {
    const auto value = find(tag);
    if (!value) fail("the record {} has no <{}>", type_, tag);
    return *value;
  }

  [[nodiscard]] int number(const std::string& tag) const { return parse_int('<' + tag + '>', at(tag)); }

 private:
  std::string type_;
  std::string text_;
};

/// The records that describe the gauge field.
struct Contents {
  const Record* data = nullptr;
  Xml ildg_format, scidac_file, user_file, user_record, checksum;
};

bool describes_links(const Xml& scidac_record) {
  const auto size = scidac_record.find("typesize");
  return scidac_record.find("datacount") == "4" && (size == "72" || size == "144");
}

Contents find_contents(InputFile& file, const std::vector<Record>& records) {
  Contents found;
  bool links_follow = false;
  std::uint64_t metadata_bytes = 0;
  const auto read = [&](const Record& record) {
    Xml xml(file, record);
    metadata_bytes += record.bytes;
    if (metadata_bytes > max_metadata_bytes) fail("the file has more than {} bytes of metadata", max_metadata_bytes);
    return xml;
  };
  for (const Record& record : records) {
    if (record.type == "ildg-format" && (found.data == nullptr || !found.ildg_format)) found.ildg_format = read(record);
    if (found.data != nullptr) {
      if (record.type.ends_with("-binary-data")) break;
      if (record.type == "scidac-checksum" && !found.checksum) found.checksum = read(record);
    } else if (record.type == "scidac-private-file-xml") {
      found.scidac_file = read(record);
    } else if (record.type == "scidac-private-record-xml") {
      links_follow = describes_links(read(record));
    } else if (record.type == "scidac-file-xml" && record.bytes <= max_header_bytes) {
      found.user_file = read(record);
    } else if (record.type == "scidac-record-xml" && record.bytes <= max_header_bytes) {
      found.user_record = read(record);
    } else if (record.type == "ildg-binary-data" || (record.type == "scidac-binary-data" && links_follow)) {
      found.data = &record;
    }
  }
  if (found.data == nullptr) fail("this LIME file has no record with an SU(3) gauge field; is it cut short?");
  return found;
}

Coordinates scidac_extents(const Xml& scidac_file) {
  std::istringstream dims{std::string(scidac_file.at("dims"))};
  Coordinates extents{};
  if (!(dims >> extents[0] >> extents[1] >> extents[2] >> extents[3]) || !dims.eof()) {
    fail("<dims> is {}, not four extents", excerpt(dims.str()));
  }
  return extents;
}

std::optional<TimeBoundary> stated_boundary(const Xml& user_file) {
  if (!user_file.find("trefoilBoundary")) return {};
  const std::string_view name = user_file.at("trefoilBoundary");
  for (const BoundaryKind kind : boundary_kinds) {
    if (name != boundary_name(kind)) continue;
    TimeBoundary boundary{kind};
    std::istringstream angles{std::string(user_file.at("sfAngles"))};
    for (double& angle : boundary.sf_angles) {
      std::string word;
      angles >> word;
      angle = parse_real("<sfAngles>", word);
    }
    return boundary;
  }
  fail("<trefoilBoundary> is {}, which this version does not know", excerpt(name));
}

}  // namespace

Layout parse_lime(InputFile& file, const std::optional<Coordinates>& extents) {
  const std::vector<Record> records = list_records(file);
  const Contents found = find_contents(file, records);
  Layout layout{.format = found.data->type == "ildg-binary-data" ? GaugeFormat::ildg : GaugeFormat::scidac,
                .offset = found.data->offset};

  if (const Xml& format = found.ildg_format) {
    const std::string_view field = format.find("field").value_or("su3gauge");
    if (field != "su3gauge") fail("the ILDG field is {}; only su3gauge can be read", excerpt(field));
    layout.extents = {format.number("lx"), format.number("ly"), format.number("lz"), format.number("lt")};
    const int precision = format.number("precision");
    if (precision != 32 && precision != 64) fail("<precision> is {}, not 32 or 64", precision);
    layout.real_bytes = precision / 8;
    const int rows = format.find("rows") ? format.number("rows") : 3;
    if (rows != 2 && rows != 3) fail("<rows> is {}, not 2 or 3", rows);
    layout.site_shape = {4, rows, 3};
  } else {
    if (!found.scidac_file && !extents)
      fail("the file does not state its extents, so they must be given (--extents, or the option extents)");
    layout.extents = found.scidac_file ? scidac_extents(found.scidac_file) : *extents;
    require_valid_extents(layout.extents);
    layout.real_bytes = found.data->bytes == 288 * static_cast<std::uint64_t>(product(layout.extents)) ? 4 : 8;
  }
  layout.require_data_bytes(found.data->bytes);
  layout.note = xml_unescaped(found.user_record.verbatim("trefoilNote").value_or(""));
  layout.boundary = stated_boundary(found.user_file);

  if (const Xml& sums = found.checksum) {
    layout.checksum = ChecksumKind::scidac;
    layout.sums = {parse_hex("<suma>", sums.at("suma")), parse_hex("<sumb>", sums.at("sumb"))};
  }
  return layout;
}

}  // namespace trefoil::detail
