// The records of an ILDG file. The date is a constant, so that the bytes depend on the links alone.
#include <fmt/format.h>

#include "io/layout.hpp"
#include "lattice/rank_grid.hpp"

namespace trefoil::detail {
namespace {

enum Flags : std::uint16_t { inside = 0, begins_message = 0x8000, ends_message = 0x4000 };

std::string record_header(std::string type, std::uint64_t bytes, Flags flags) {
  std::string header;
  append(header, lime_magic, std::endian::big);
  append(header, std::uint16_t{1}, std::endian::big);
  append(header, flags, std::endian::big);
  append(header, bytes, std::endian::big);
  type.resize(128);
  return header + type;
}

std::string text_record(const std::string& type, const std::string& text, Flags flags = inside) {
  return record_header(type, text.size(), flags) + text + std::string(-text.size() % 8, '\0');
}

std::string xml_record(const std::string& type, const std::string& body, Flags flags = inside) {
  return text_record(type, R"(<?xml version="1.0" encoding="UTF-8"?>)" + body, flags);
}

std::string file_xml(const TimeBoundary& boundary) {
  return fmt::format(
      "<trefoilFile><title>Trefoil gauge field</title><trefoilBoundary>{}</trefoilBoundary>"
      "<sfAngles>{}</sfAngles></trefoilFile>",
      boundary_name(boundary.kind), fmt::join(boundary.sf_angles, " "));
}

}  // namespace

std::string ildg_header(const Coordinates& extents, const TimeBoundary& boundary, int precision,
                        std::string_view note) {
  const int typesize = 18 * precision / 8;
  return xml_record("scidac-private-file-xml",
                    fmt::format("<scidacFile><version>1.1</version><spacetime>4</spacetime><dims>{} </dims>"
                                "<volfmt>0</volfmt></scidacFile>",
                                fmt::join(extents, " ")),
                    begins_message) +
         xml_record("scidac-file-xml", file_xml(boundary), ends_message) +
         xml_record("scidac-private-record-xml",
                    fmt::format("<scidacRecord><version>1.1</version><date>Thu Jan  1 00:00:00 1970 UTC</date>"
                                "<recordtype>0</recordtype><datatype>QDP_{0}3_ColorMatrix</datatype>"
                                "<precision>{0}</precision><colors>3</colors><spins>1</spins><typesize>{1}</typesize>"
                                "<datacount>4</datacount></scidacRecord>",
                                precision == 64 ? 'D' : 'F', typesize),
                    begins_message) +
         xml_record("scidac-record-xml", "<trefoilNote>" + xml_escaped(note) + "</trefoilNote>") +
         xml_record("ildg-format",
                    fmt::format(R"(<ildgFormat xmlns="http://www.lqcd.org/ildg"><version>1.0</version>)"
                                "<field>su3gauge</field><precision>{}</precision><lx>{}</lx><ly>{}</ly><lz>{}</lz>"
                                "<lt>{}</lt></ildgFormat>",
                                precision, extents[0], extents[1], extents[2], extents[3])) +
         text_record("ildg-data-lfn", "lfn://trefoil/unregistered") +  // Grid needs one, before the links
         record_header("ildg-binary-data", product(extents) * 4 * typesize, inside);
}

std::string ildg_trailer(const Sums& sums) {
  return xml_record(
      "scidac-checksum",
      fmt::format("<scidacChecksum><version>1.0</version><suma>{:x}</suma><sumb>{:x}</sumb></scidacChecksum>", sums[0],
                  sums[1]),
      ends_message);
}

}  // namespace trefoil::detail
