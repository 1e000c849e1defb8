#include <utility>

#include "lattice/state.hpp"
#include "support/support.hpp"

namespace trefoil::test {
namespace {

TEST(Field, HoldsTheClosedFormFields) {
  const Lattice lattice = make_lattice();
  expect_reference("links", noise_links(lattice));
  expect_reference("links", noise_links(lattice, {LinkFormat::reals12}));
  expect_reference("links", noise_links<float>(lattice, {LinkFormat::reals12}), 1e-6);
  expect_reference("spinor", noise_spinor(lattice));
  expect_reference("spinor", noise_spinor<float>(lattice), 1e-6);
}

TEST(Field, UploadsInSeveralPieces) {
  const Lattice lattice = make_lattice({8 * grid()[0], 10 * grid()[1], 10 * grid()[2], 10 * grid()[3]});
  const Global values = noise(world().rank(), 36 * lattice.local_volume());
  GaugeField<double> u(lattice);
  u.upload(values);
  EXPECT_TRUE(u.download() == values);
}

TEST(Field, AParityIsZeroOnTheOtherAndSharesStorage) {
  const Lattice lattice = small_lattice();
  const auto whole = noise_spinor(lattice);
  const Global odd = gather(noise_spinor(lattice, Parity::odd));
  EXPECT_EQ(odd[0], 0.0);
  EXPECT_EQ(odd[12], gather(whole)[12]);
  auto even = whole.part(Parity::even);
  set_zero(even);
  EXPECT_TRUE(gather(whole) == odd);
  expect_error("has no part on odd sites", [&] { return even.part(Parity::odd); });
}

TEST(Field, CopiesAreDeepAndConvert) {
  const Lattice lattice = small_lattice();
  const auto u = noise_links(lattice);
  GaugeField<double> changed = u;
  draw_links(changed, {.width = 0.5});
  EXPECT_EQ(distance(u, noise_links(lattice)), 0);
  GaugeField<float> compact(lattice, {LinkFormat::reals12, sufficient(lattice, {1, 0, 2, 1})});
  copy(compact, u);
  EXPECT_LT(distance(compact, u), 1e-7);
  GaugeField<double> unit(lattice);
  std::swap(changed, unit);
  EXPECT_EQ(plaquette(changed), 1);
  EXPECT_LT(plaquette(unit), 0.9);
}

TEST(Field, SixteenBitsKeepTheirAccuracyAtAnyScale) {
  const Lattice lattice = small_lattice();
  for (const double scale : {1e-35, 1.0, 1e35}) {
    auto psi = noise_spinor(lattice);
    axpby(psi, scale, noise_spinor(lattice), 0);
    SpinorField<Fixed16> rounded(lattice);
    copy(rounded, psi);
    EXPECT_LT(distance(rounded, psi), 2e-5) << scale;
  }
  SpinorField<Fixed16> psi(lattice);
  expect_error("in the field's precision", [&] { psi.upload(Global(12 * lattice.local_volume(), 1e37)); });
}

TEST(Field, RefusesBadValuesOnOneRankAndKeepsItsOwn) {
  const Lattice lattice = small_lattice();
  const bool last = world().rank() == world().size() - 1;
  const auto refuses = [&](Field&& field, const std::string& text, const std::function<void(Global&)>& spoil) {
    const Global before = field.download();
    Global values = before;
    if (last) spoil(values);
    expect_error(text, [&] { field.upload(values); });
    EXPECT_TRUE(field.download() == before);
  };
  Coordinates corner = lattice.extents();
  for (int& x : corner) --x;
  refuses(noise_spinor(lattice), "at site " + detail::to_text(corner), [](Global& v) { v.back() = NAN; });
  refuses(noise_spinor<float>(lattice), "not a finite number", [](Global& v) { v[0] = 1e60; });
  refuses(noise_spinor(lattice), "complex numbers", [](Global& v) { v.pop_back(); });
  refuses(noise_links(lattice, {LinkFormat::reals12}), "off SU(3)", [](Global& v) { v[8] += 1e-7; });
  refuses(MomentumField<double>(lattice), "anti-Hermitian", [](Global& v) { v[1] = v[3] = 1; });
  refuses(CloverField<double>(lattice), "cannot be uploaded", [](Global&) {});
}

TEST(Field, CompressesOnlyLinksInSu3) {
  const Lattice lattice = small_lattice();
  GaugeField<double> widened(lattice);
  copy(widened, noise_links<float>(lattice));
  GaugeField<double> compact(lattice, {LinkFormat::reals12});
  expect_error("off SU(3)", [&] { copy(compact, widened); });
  EXPECT_EQ(plaquette(compact), 1);
  project_su3(widened);
  copy(compact, widened);
  EXPECT_LT(distance(compact, widened), 1e-15);
}

TEST(Field, RefusesMismatches) {
  const Lattice lattice = small_lattice();
  SpinorField<double> psi(lattice);
  expect_error("different lattices", [&] { psi = SpinorField<double>(small_lattice()); });
  expect_error("differ in parity", [&] { axpby(psi, 1, psi.part(Parity::odd), 1); });
  expect_error("a tensor field is no spinor field", [&] { copy(psi, TensorField<double>(lattice)); });
  expect_error("radius 4 in direction y", [&] { SpinorField<double>(lattice, {.radius = {{0, 4, 0, 0}}}); });
  expect_error("exceeds the local extent 2", [&] { SpinorField<double>(lattice, {.radius = {{3, 0, 0, 0}}}); });
}

TEST(Field, AFailedAllocationOnOneRankReachesAll) {
  const Lattice lattice = small_lattice();
  const std::size_t bytes = world().rank() == world().size() - 1 ? std::size_t{1} << 55 : 64;
  expect_error("cannot allocate 36028797018963968 bytes for a test",
               [&] { lattice.state().device.allocate<char>("a test", bytes); });
  EXPECT_EQ(lattice.memory_use().bytes, 0);

  // The last rank believes that it has 2^30 sites on a parity, and asks for more than any address space.
  auto& plan = const_cast<detail::HaloPlan&>(lattice.state().halo_plan({}));
  const int sites = std::exchange(plan.sites, world().rank() == world().size() - 1 ? 1 << 30 : plan.sites);
  expect_error("rank " + std::to_string(world().size() - 1) + " cannot allocate 211106232532992 bytes for spinor field",
               [&] { SpinorField<double>(lattice, {.batch = 1024}); });
  plan.sites = sites;
  EXPECT_EQ(norm2(SpinorField<double>(lattice)), 0);
}

TEST(LinearAlgebra, MatchesPlainSums) {
  const Lattice lattice = small_lattice();
  const auto x = noise_spinor(lattice, Parity::odd, 3);
  auto y = noise_spinor(lattice, Parity::odd, 4);
  const Global plain_x = gather(x);
  Global plain_y = gather(y);
  const std::complex<double> a(0.3, -2);
  const std::complex<double> b(-1.1, 0.4);
  std::complex<double> product = 0;
  for (std::size_t k = 0; k < plain_y.size(); ++k) {
    plain_y[k] = a * plain_x[k] + b * plain_y[k];
    product += std::conj(plain_x[k]) * plain_y[k];
  }
  axpby(y, a, x, b);
  EXPECT_LT(distance(gather(y), plain_y), 1e-15);
  EXPECT_LT(std::abs(inner_product(x, y) / product - 1.0), 1e-14);
}

TEST(LinearAlgebra, CombinesMomenta) {
  const Lattice lattice = small_lattice();
  MomentumField<double> p(lattice);
  MomentumField<double> q(lattice);
  draw_gaussian(p, 1);
  draw_gaussian(q, 2);
  const Global plain_p = gather(p);
  Global plain_q = gather(q);
  for (std::size_t k = 0; k < plain_q.size(); ++k) plain_q[k] = 0.3 * plain_p[k] - 1.1 * plain_q[k];
  axpby(q, 0.3, p, -1.1);
  EXPECT_LT(distance(gather(q), plain_q), 1e-15);
  expect_error("not finite", [&] { axpby(q, NAN, p, 1); });
  axpby(q, -1, q, 1);
  EXPECT_EQ(norm2(q), 0);
}

TEST(Random, HasTheStatedNormsAndIgnoresTheGrid) {
  const Lattice lattice = make_lattice();
  const Lattice alone(Communicator(MPI_COMM_SELF), {lattice.extents()});
  SpinorField<double> psi(lattice);
  SpinorField<double> psi_alone(alone);
  MomentumField<double> p(lattice);
  MomentumField<double> p_alone(alone);
  draw_gaussian(psi, 7);
  draw_gaussian(psi_alone, 7);
  draw_gaussian(p, 7);
  draw_gaussian(p_alone, 7);
  EXPECT_EQ(distance(psi, psi_alone), 0);
  EXPECT_EQ(distance(p, p_alone), 0);
  const auto volume = static_cast<double>(lattice.volume());
  EXPECT_NEAR(norm2(psi) / (12 * volume), 1, 0.02);  // over three standard errors
  EXPECT_NEAR(norm2(p) / (4 * volume), 4, 0.07);
  draw_gaussian(psi, 7 + (std::uint64_t{1} << 32));
  EXPECT_GT(distance(psi, psi_alone), 1.3);
}

TEST(Random, MomentaHaveTheKineticEnergyFourOnALink) {
  MomentumField<double> p(Lattice(Communicator(MPI_COMM_SELF), {{8, 8, 8, 8}}));
  draw_gaussian(p, 1);
  EXPECT_NEAR(norm2(p) / (4 * 4096), 4, 0.06);  // nearly four standard errors
}

// Blocks of 16 sites stand in for ranks of a lattice of 2^33 sites, which is never allocated.
TEST(Random, SitesThatAgreeIn31Or32BitsDrawDifferentNumbers) {
  std::vector<Global> draws;
  for (const int t : {0, 128, 256}) {
    const Lattice block(Communicator(MPI_COMM_SELF), {{2, 2, 2, 2}});
    const LatticeOptions huge{
        .extents = {256, 256, 256, 512}, .ranks = {{128, 128, 128, 256}}, .position = {{3, 0, 0, t / 2}}};
    block.state().geometry = detail::RankGrid(huge, 0, 1 << 29).geometry();
    EXPECT_EQ(detail::Site(block.state().geometry, 0, 0).global_number(), 6 + (std::int64_t{t} << 24));
    SpinorField<double> psi(block);
    draw_gaussian(psi, 1);
    const Global drawn = psi.download();
    for (const Global& other : draws) {
      for (std::size_t k = 0; k < drawn.size(); ++k) ASSERT_NE(drawn[k], other[k]) << "at t = " << t;
    }
    draws.push_back(drawn);
  }
}

}  // namespace
}  // namespace trefoil::test
