// The formats and their oddities are tested through the command, on files that Python writes.
#include <filesystem>

#include <fstream>

#include "support/support.hpp"

namespace trefoil::test {
namespace {

std::string bytes(const std::filesystem::path& path) {
  std::ifstream stream(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

struct Npy : testing::Test, TemporaryFile {
  Lattice lattice = make_lattice();
};

TEST_F(Npy, WrittenOnThisGridReadsBackOnItAndOnOneRank) {
  const auto u = noise_links(lattice);
  write_npy(path, u);
  EXPECT_EQ(distance(read_gauge<double>(lattice, path), u), 0);
  const Communicator self(MPI_COMM_SELF);
  const GaugeFileHeader header = inspect_gauge_file(self, path);
  EXPECT_EQ(header.format, GaugeFormat::npy);
  EXPECT_EQ(distance(read_gauge<double>(Lattice(self, {header.extents}), path), u), 0);
}

TEST_F(Npy, CompressedLinksAreRoundedOnce) {
  write_npy(path, noise_links(lattice));
  GaugeField<double> u(lattice, {LinkFormat::reals8});
  read_gauge(u, path);
  EXPECT_EQ(distance(u, noise_links(lattice, {LinkFormat::reals8})), 0);
}

TEST_F(Npy, HoldsMomentaAndSpinorsOfOneParity) {
  MomentumField<double> p(lattice);
  MomentumField<double> p_read(lattice);
  draw_gaussian(p, 1);
  write_npy(path, p);
  read_npy(p_read, path);
  EXPECT_LT(distance(p_read, p), 1e-16);

  const auto odd = noise_spinor(lattice, Parity::odd);
  auto whole = noise_spinor(lattice, Parity::both, 9);
  write_npy(path, odd);
  read_npy(whole, path);
  EXPECT_EQ(distance(whole, odd), 0);
}

TEST_F(Npy, AFailedReadLeavesTheField) {
  auto psi = noise_spinor(lattice);
  expect_error("No such file", [&] { read_npy(psi, path); });
  write_npy(path, GaugeField<double>(lattice));
  expect_error("not (T, Z, Y, X, 4, 3)", [&] { read_npy(psi, path); });
  write_npy(path, SpinorField<double>(small_lattice()));
  expect_error("not 4,6,8,12", [&] { read_npy(psi, path); });
  write_npy(path, SpinorField<double>(lattice));
  if (world().rank() == 0) std::filesystem::resize_file(path, std::filesystem::file_size(path) - 1);
  MPI_Barrier(world().handle());
  expect_error("cut short", [&] { read_npy(psi, path); });
  expect_reference("spinor", psi);
  expect_error("cannot open", [&] { write_npy(path.string() + ".missing/file.npy", psi); });
}

TEST_F(Npy, ABadValueInTheLastSliceLeavesTheField) {
  write_npy(path, noise_spinor(lattice, Parity::both, 9));
  if (world().rank() == 0) {
    std::fstream file(path, std::ios::binary | std::ios::in | std::ios::out);
    file.seekp(-8, std::ios::end) << std::string(8, '\xff');
  }
  MPI_Barrier(world().handle());
  auto psi = noise_spinor(lattice);
  expect_error("at site 3,5,7,11: the value", [&] { read_npy(psi, path); });
  expect_reference("spinor", psi);
}

TEST(WriteGauge, OpenQcdsLinksCrossSlicesAndBlocks) {
  for (const Lattice& lattice : {make_lattice(), small_lattice()}) {
    const auto u = noise_links(lattice);
    const Lattice whole(Communicator(MPI_COMM_SELF), {lattice.extents()});
    const TemporaryFile file;
    write_gauge(file.path, u, {GaugeFormat::openqcd});
    EXPECT_EQ(read_gauge<double>(whole, file.path).download(), gather(u));
    EXPECT_EQ(distance(read_gauge<double>(lattice, file.path), u), 0);
  }
}

TEST(WriteGauge, GivesTheSameBytesOnAnyRankGridAndReadsBack) {
  const Lattice lattice = make_lattice();
  const auto u = noise_links(lattice);
  GaugeField<double> alone(Lattice(Communicator(MPI_COMM_SELF), {lattice.extents()}));
  alone.upload(gather(u));
  const TemporaryFile file;
  const TemporaryFile single;
  for (const int precision : {64, 32}) {
    const GaugeWriteOptions options{GaugeFormat::ildg, precision,
                                    " </trefoilNote> &amp; \"\u03b2\" <lx>2</lx> usqcdInfo\r\n"};
    write_gauge(file.path, u, options);
    if (world().rank() == 0) {
      write_gauge(single.path, alone, options);
      EXPECT_TRUE(bytes(file.path) == bytes(single.path));
    }
    const std::uintmax_t data = 9 * precision * lattice.volume();
    EXPECT_LT(std::filesystem::file_size(file.path) - data, 4096);
    GaugeField<double> read(lattice);
    const GaugeFileReport report = read_gauge(read, file.path);
    EXPECT_EQ(std::tuple(report.format, report.precision, report.note),
              std::tuple(GaugeFormat::ildg, precision, options.note));
    EXPECT_EQ(report.checksum, Checksum::good);
    EXPECT_LE(distance(read, u), precision == 64 ? 0 : 1e-7);
  }
  expect_error("precision 16", [&] { write_gauge(file.path, u, {.precision = 16}); });
  expect_error("control character 1", [&] { write_gauge(file.path, u, {.note = "\x01"}); });
  expect_error("not UTF-8", [&] { write_gauge(file.path, u, {.note = "caf\xe9 au lait"}); });
}

// openQCD allows its own rounding error only. On equal links, the errors of a plain sum all have one sign.
TEST(WriteGauge, StatesThePlaquetteToItsLastBitsOnAnyVolume) {
  const auto stated = [](const Coordinates& extents) {
    GaugeField<double> u(make_lattice(extents));
    const Global site = noise_matrices(1, 4, 0.3);
    Global links(36 * u.lattice().local_volume());
    for (std::size_t k = 0; k < links.size(); ++k) links[k] = site[k % 36];
    u.upload(links);
    const TemporaryFile file;
    write_gauge(file.path, u, {GaugeFormat::openqcd});
    double plaquette = 0;
    std::ifstream(file.path, std::ios::binary).seekg(16).read(reinterpret_cast<char*>(&plaquette), sizeof plaquette);
    MPI_Barrier(world().handle());
    return plaquette;
  };
  EXPECT_NEAR(stated({12, 12, 16, 24}), stated(small_lattice().extents()), 1e-15);
}

TEST(WriteVectors, GivesTheSameBytesOnAnyRankGridAndReadsBack) {
  const auto written = [](const Lattice& lattice, const std::filesystem::path& path) {
    SpinorField<float> vectors(lattice, {.batch = 2});
    draw_gaussian(vectors, 1);
    write_vectors(path, vectors);
    EXPECT_EQ(distance(read_vectors(lattice, path), vectors), 0);
    return bytes(path);
  };
  const TemporaryFile file;
  const TemporaryFile single;
  const std::string together = written(make_lattice(), file.path);
  if (world().rank() != 0) return;
  EXPECT_TRUE(written(Lattice(Communicator(MPI_COMM_SELF), {reference_extents}), single.path) == together);
}

TEST(ReadGauge, AFileThatOneRankCannotReadIsAnErrorOnAll) {
  auto u = noise_links(small_lattice());
  const TemporaryFile file;
  const TemporaryFile absent;
  write_gauge(file.path, GaugeField<double>(u.lattice()));
  const bool last = world().rank() == world().size() - 1;
  expect_error("No such file", [&] { read_gauge(u, last ? absent.path : file.path); });
  EXPECT_EQ(distance(u, noise_links(u.lattice())), 0);
}

}  // namespace
}  // namespace trefoil::test
