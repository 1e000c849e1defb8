#include <climits>
#include <set>

#include "lattice/rank_grid.hpp"
#include "support/support.hpp"

namespace trefoil::test {
namespace {

using detail::RankGrid;

TEST(RankGrid, DefaultsToTheLeastSurface) {
  EXPECT_EQ(RankGrid({{8, 8, 8, 8}}, 0, 2).ranks, (Coordinates{1, 1, 1, 2}));
  EXPECT_EQ(RankGrid({{32, 8, 8, 8}}, 0, 4).ranks, (Coordinates{4, 1, 1, 1}));
  EXPECT_EQ(RankGrid({{4, 6, 8, 8}}, 0, 3).ranks, (Coordinates{1, 3, 1, 1}));
  EXPECT_EQ(RankGrid({{4, 4, 4, 4}}, 0, 16).ranks, (Coordinates{2, 2, 2, 2}));
}

TEST(RankGrid, KeepsTheLargestFacesInsideANode) {
  // A block is 16,16,4,8, so its faces in z are the largest. Ranks in a row would differ in x and y.
  std::set<Coordinates> all;
  for (int node = 0; node < 16; ++node) {
    std::set<Coordinates> across_z;
    for (int rank = 0; rank < 4; ++rank) {
      RankGrid placed({{32, 32, 16, 32}, {{2, 2, 4, 4}}}, 0, 64);
      placed.place(node, rank, 4);
      all.insert(placed.origin);
      across_z.insert({placed.position[0], placed.position[1], 0, placed.position[3]});
    }
    EXPECT_EQ(across_z.size(), 1);
  }
  EXPECT_EQ(all.size(), 64);
}

TEST(Lattice, CountsWhatItSends) {
  const Lattice lattice = make_lattice();
  const CloverDirac m(noise_links(lattice), {.kappa = 0.1});
  const SpinorField<double> in(lattice, {.parity = Parity::odd, .batch = 3});
  SpinorField<double> out(lattice, {.parity = Parity::even, .batch = 3});
  m.hop(out, in);
  const Traffic before = world().traffic();
  m.hop(out, in);
  norm2(out);
  std::int64_t faces = 0;
  std::int64_t bytes = 0;
  for (int mu = 0; mu < 4; ++mu) {
    if (grid()[mu] == 1) continue;
    faces += 2;  // a message holds the whole batch
    bytes += std::int64_t{2} * 3 * 96 *
             detail::aligned_sites(static_cast<int>(lattice.local_volume()) / 2 / lattice.local_extents()[mu]);
  }
  EXPECT_EQ(world().traffic().messages - before.messages, faces);
  EXPECT_EQ(world().traffic().bytes - before.bytes, bytes);
  EXPECT_EQ(world().traffic().exchanges > before.exchanges, faces > 0);
  EXPECT_EQ(world().traffic().reductions - before.reductions, 1);
}

TEST(RankGrid, RefusesWhatDoesNotFit) {
  const auto refuses = [](const std::string& text, const LatticeOptions& options, int size) {
    expect_error(text, [&] { return RankGrid(options, 0, size); });
  };
  refuses("extent 15 in direction z is odd", {{4, 4, 15, 4}}, 1);
  refuses("extent 0 in direction x", {}, 1);
  refuses("2 ranks in direction y leave the odd local extent 3", {reference_extents, {{1, 2, 1, 1}}}, 2);
  refuses("5 ranks do not divide the extent 12 in direction t", {reference_extents, {{1, 1, 1, 5}}}, 5);
  refuses("0 ranks do not divide", {reference_extents, {{0, 1, 1, 1}}}, 1);
  refuses("needs 2 ranks, but the run has 3", {reference_extents, {{2, 1, 1, 1}}}, 3);
  refuses("no grid of 3 ranks", {{8, 8, 8, 8}}, 3);
  refuses("too large", {{256, 256, 256, 512}}, 1);
}

TEST(Lattice, AnErrorOnOneRankReachesAll) {
  const bool last = world().rank() == world().size() - 1;
  expect_error("extent 13 in direction t is odd", [&] { Lattice(world(), {{4, 6, 8, last ? 13 : 12}, grid()}); });
  if (world().size() == 1) return;
  expect_error("asks for the lattice 4,6,8,24", [&] { Lattice(world(), {{4, 6, 8, last ? 24 : 12}, grid()}); });
}

TEST(Lattice, TakesTheCallersPositions) {
  // Rank 0 goes last, and t runs fastest as in MPI_Cart_create.
  const Coordinates g = grid();
  const Coordinates p =
      detail::coordinates_of((world().rank() + world().size() - 1) % world().size(), {g[3], g[2], g[1], g[0]});
  const Lattice lattice(world(), {.extents = reference_extents, .ranks = g, .position = {{p[3], p[2], p[1], p[0]}}});
  for (int mu = 0; mu < 4; ++mu) EXPECT_EQ(lattice.origin()[mu], p[3 - mu] * lattice.local_extents()[mu]);

  const TemporaryFile file;
  write_gauge(file.path, noise_links(lattice), {GaugeFormat::openqcd});
  const auto force = [&](const Lattice& sites) {
    GaugeField<double> u(sites);
    read_gauge(u, file.path);
    MomentumField<double> f(sites);
    two_flavour_force(f, CloverDirac(u, twisted_quarks), noise_spinor(sites), {.solver = precise});
    return gather(f);
  };
  EXPECT_LT(distance(force(lattice), force(make_lattice())), 1e-11);
}

TEST(Lattice, RefusesPositionsThatDoNotFillTheGrid) {
  const auto refuses = [](const std::string& text, const std::optional<Coordinates>& ranks,
                          const Coordinates& position) {
    expect_error(text, [&] { Lattice(world(), {.extents = reference_extents, .ranks = ranks, .position = position}); });
  };
  refuses("needs the rank grid", {}, {});
  refuses("outside the grid", grid(), {0, 0, -1, 0});
  refuses("outside the grid", grid(), {0, 0, 0, grid()[3]});
  if (world().size() > 1) refuses("ranks 0 and 1 both have the position 0,0,0,0", grid(), {});
}

TEST(Geometry, GlobalNumbersHave64Bits) {
  const detail::Geometry geometry = RankGrid({{256, 256, 256, 512}, {{4, 4, 4, 8}}}, 511, 512).geometry();
  const detail::Site last(geometry, 0, geometry.half_volume - 1);
  EXPECT_EQ(last.global_number(), (std::int64_t{1} << 33) - 1);
}

TEST(Geometry, DivisorIsExact) {
  for (const int d : {1, 2, 3, 6, 7, 48, 1000, 8191, 1 << 20, INT_MAX}) {
    for (const int n : {0, 1, d - 1, d, INT_MAX / d * d - 1, INT_MAX / d * d, INT_MAX}) {
      int quotient = n;
      EXPECT_EQ(detail::Divisor(d).split(quotient), n % d);
      EXPECT_EQ(quotient, n / d);
    }
  }
}

}  // namespace
}  // namespace trefoil::test
