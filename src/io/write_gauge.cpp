// Writes ILDG files. The bytes depend on the links and the options alone, so the date is a constant.
#include <fmt/format.h>

#include "core/collective.hpp"
#include "io/block_io.hpp"
#include "trefoil/io/gauge_file.hpp"

namespace trefoil {
namespace {

using namespace detail;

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

std::string xml_record(const std::string& type, const std::string& body, Flags flags = inside) {
  const std::string text = R"(<?xml version="1.0" encoding="UTF-8"?>)" + body;
  return record_header(type, text.size(), flags) + text + std::string(-text.size() % 8, '\0');
}

std::string ildg_header(const Lattice& lattice, const WriteOptions& options) {
  const Coordinates& n = lattice.extents();
  const int typesize = 18 * options.precision / 8;
  return xml_record("scidac-private-file-xml",
                    fmt::format("<scidacFile><version>1.1</version><spacetime>4</spacetime><dims>{} </dims>"
                                "<volfmt>0</volfmt></scidacFile>",
                                fmt::join(n, " ")),
                    begins_message) +
         xml_record("scidac-file-xml", "<title>Trefoil gauge field</title>", ends_message) +
         xml_record("scidac-private-record-xml",
                    fmt::format("<scidacRecord><version>1.1</version><date>Thu Jan  1 00:00:00 1970 UTC</date>"
                                "<recordtype>0</recordtype><datatype>QDP_{0}3_ColorMatrix</datatype>"
                                "<precision>{0}</precision><colors>3</colors><spins>1</spins><typesize>{1}</typesize>"
                                "<datacount>4</datacount></scidacRecord>",
                                options.precision == 64 ? 'D' : 'F', typesize),
                    begins_message) +
         xml_record("scidac-record-xml", "<trefoilNote>" + xml_escaped(options.note) + "</trefoilNote>") +
         xml_record("ildg-format",
                    fmt::format(R"(<ildgFormat xmlns="http://www.lqcd.org/ildg"><version>1.0</version>)"
                                "<field>su3gauge</field><precision>{}</precision><lx>{}</lx><ly>{}</ly><lz>{}</lz>"
                                "<lt>{}</lt></ildgFormat>",
                                options.precision, n[0], n[1], n[2], n[3])) +
         record_header("ildg-binary-data", lattice.volume() * 4 * typesize, inside);
}

/// Turns the values into their stored bytes, in place.
std::string_view encode(std::vector<std::complex<double>>& values, int precision) {
  char* const first = reinterpret_cast<char*>(values.data());
  char* at = first;
  const auto put = [&]<class T>(T real) {
    const auto raw = std::bit_cast<std::array<char, sizeof(T)>>(real);
    at = std::copy_n(decode<std::array<char, sizeof(T)>>(raw.data(), std::endian::big).begin(), sizeof(T), at);
  };
  for (const std::complex<double>& z : values) {
    for (const double real : std::array{z.real(), z.imag()}) {
      precision == 64 ? put(real) : put(static_cast<float>(real));
    }
  }
  return {first, at};
}

}  // namespace

template <FieldReal Real>
void write_gauge(const std::filesystem::path& path, const GaugeField<Real>& u, const WriteOptions& options) {
  naming(path, [&] {
    const Lattice& lattice = u.lattice();
    std::string header;
    agree(lattice.communicator(), [&] {
      if (options.precision != 32 && options.precision != 64)
        fail("the precision {} is not 32 or 64", options.precision);
      if (options.note.size() > max_note_bytes) fail("the note is longer than {} bytes", max_note_bytes);
      header = ildg_header(lattice, options);
    });
    header = from_first_rank(lattice.communicator(), header);
    std::vector<std::complex<double>> values = u.download();
    const std::string_view block = encode(values, options.precision);
    const Sums sums =
        checksum_of(lattice, {.real_bytes = options.precision / 8, .checksum = ChecksumKind::scidac}, block);
    const std::string checksum = fmt::format(
        "<scidacChecksum><version>1.0</version><suma>{:x}</suma><sumb>{:x}</sumb></scidacChecksum>", sums[0], sums[1]);
    write_blocks(lattice, path,
                 {header.size(), 1, [&](int) { return std::as_bytes(std::span(block)); }, [&] { return header; },
                  xml_record("scidac-checksum", checksum, ends_message)});
  });
}

template void write_gauge(const std::filesystem::path&, const GaugeField<double>&, const WriteOptions&);
template void write_gauge(const std::filesystem::path&, const GaugeField<float>&, const WriteOptions&);

}  // namespace trefoil
