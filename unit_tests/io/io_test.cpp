// The formats and their oddities are tested through the command, on files that Python writes.
#include <filesystem>

#include "support/support.hpp"

namespace trefoil::test {
namespace {

struct Npy : testing::Test, TemporaryFile {
  Lattice lattice = make_lattice();
};

TEST_F(Npy, WrittenOnThisGridReadsBackOnItAndOnOneRank) {
  const auto u = noise_links(lattice);
  write_npy(path, u);
  EXPECT_EQ(distance(read_gauge<double>(lattice, path), u), 0);
  const Communicator self(MPI_COMM_SELF);
  const GaugeFileHeader header = inspect_gauge_file(self, path);
  EXPECT_EQ(header.format, "npy");
  EXPECT_EQ(distance(read_gauge<double>(Lattice(self, {header.extents}), path), u), 0);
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

}  // namespace
}  // namespace trefoil::test
