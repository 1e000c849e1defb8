// Lattices whose bytes or reals 32 bits cannot count. A repeated field has the results of its original.
#include "interop/host_array.hpp"
#include "lattice/state.hpp"
#include "support/quenched.hpp"

namespace trefoil::test {
namespace {

/// Calls `use(t, values)` for each time slice of `small` repeated over `large`, which has one rank.
void for_repeated_slices(const Field& small, const Field& large, const std::function<void(int, const Global&)>& use) {
  const Coordinates& period = small.lattice().extents();
  const Coordinates& extents = large.lattice().extents();
  const Global values = small.download();
  const std::size_t row = values.size() / small.lattice().volume() * period[0];
  Global slice = detail::room_for_slices(large);
  for (int first = 0; first < period[3]; ++first) {
    for (std::size_t k = 0; k < slice.size() / row; ++k) {
      Coordinates x = detail::coordinates_of(static_cast<std::int64_t>(k) * period[0], extents);
      x = {0, x[1] % period[1], x[2] % period[2], first};
      std::copy_n(&values[detail::site_number(x, period) / period[0] * row], row, &slice[k * row]);
    }
    for (int t = first; t < extents[3]; t += period[3]) use(t, slice);
  }
}

GaugeField<double> repeated(const GaugeField<double>& small, const Coordinates& extents) {
  GaugeField<double> u(make_lattice(extents));
  for_repeated_slices(small, u, [&](int t, const Global& slice) { detail::upload_slice(u, t, slice); });
  return u;
}

bool has_gigabytes(double needed) {
  return static_cast<double>(detail::device_of(small_lattice()).capacity().available) > 1e9 * needed;
}

TEST(DISABLED_FullSize, AFileOfOverFourGigabytesKeepsItsPlaquette) {
  if (world().size() > 1 || !has_gigabytes(16)) GTEST_SKIP() << "needs one rank with 16 GB";
  const auto small = quenched();
  const Coordinates extents{64, 64, 64, 32};
  const TemporaryFile file;
  write_gauge(file.path, repeated(small, extents));
  EXPECT_GT(std::filesystem::file_size(file.path), std::uintmax_t{1} << 32);
  GaugeField<double> u(make_lattice(extents));
  EXPECT_EQ(read_gauge(u, file.path).checksum, Checksum::good);
  EXPECT_NEAR(plaquette(u) / plaquette(small), 1, 1e-12);
}

TEST(DISABLED_FullSize, LinksOfOverTwoBillionRealsKeepTheirPlaquetteAndLogDetForce) {
  if (world().size() > 1 || !has_gigabytes(60)) GTEST_SKIP() << "needs one rank with 60 GB";
  const auto small = quenched();
  const auto u = repeated(small, {64, 64, 64, 128});
  ASSERT_GT(72 * u.lattice().volume(), std::int64_t{1} << 31);
  EXPECT_NEAR(plaquette(u) / plaquette(small), 1, 1e-12);

  const auto log_det_of_a_site = [](MomentumField<double>& p, const GaugeField<double>& links) {
    const CloverDirac m(links, light);
    add_log_det_force(p, 1, m, Parity::both);
    return m.log_det_action(Parity::both) / static_cast<double>(links.lattice().volume());
  };
  MomentumField<double> expected(small.lattice());
  MomentumField<double> force(u.lattice());
  EXPECT_NEAR(log_det_of_a_site(force, u) / log_det_of_a_site(expected, small), 1, 1e-12);
  ASSERT_GT(norm2(expected), 0);
  Global found = detail::room_for_slices(force);
  for_repeated_slices(expected, force, [&](int t, const Global& slice) {
    detail::download_slice(found, force, t);
    EXPECT_LT(distance(found, slice), 1e-13) << "at t = " << t;
  });
}

}  // namespace
}  // namespace trefoil::test
