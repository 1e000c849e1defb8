#include "support/support.hpp"

namespace trefoil::test {
namespace {

TEST(PointSource, IsOneUnitVectorForEachMember) {
  const Lattice lattice = make_lattice();
  SpinorField<double> b(lattice, {.batch = 3});
  draw_gaussian(b, 1);
  set_point_source(b, {3, 4, 7, 9}, 8);
  Global expected(36 * lattice.volume());
  const std::size_t site = 3 + 4 * (4 + 6 * (7 + 8 * 9));
  for (std::size_t i = 0; i < 3; ++i) expected[36 * site + 12 * i + 8 + i] = 1;
  EXPECT_EQ(gather(b), expected);

  expect_error("beyond the extent 6", [&] { set_point_source(b, {0, 6, 0, 0}); });
  expect_error("no 3 unit vectors from number 10", [&] { set_point_source(b, {0, 0, 0, 0}, 10); });
  auto odd = b.part(Parity::odd);
  expect_error("not on the odd sites", [&] { set_point_source(odd, {1, 1, 0, 0}); });
}

TEST(TimeSliceNorm, SumsEachSliceOfTheWholeLattice) {
  const Lattice lattice = make_lattice();
  const auto x = noise_spinor(lattice, Parity::odd);
  const Global values = gather(x);
  std::vector<double> expected(12);
  for (std::size_t k = 0; k < values.size(); ++k) expected[12 * k / values.size()] += std::norm(values[k]);
  const std::vector<double> found = time_slice_norm2(x);
  ASSERT_EQ(found.size(), expected.size());
  for (int t = 0; t < 12; ++t) EXPECT_NEAR(found[t], expected[t], 1e-13 * expected[t]);
}

}  // namespace
}  // namespace trefoil::test
