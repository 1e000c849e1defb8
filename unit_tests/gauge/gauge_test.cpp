#include "support/plain_dirac.hpp"

namespace trefoil::test {
namespace {

void expect_plain_field_strength(const Lattice& lattice, const Global& links, LinkFormat format) {
  constexpr double coefficient = 0.17;
  const Global plain_f = plain_field_strength(lattice, links);
  const Global plain_a = plain_clover_term(plain_f, coefficient);
  const auto check = [&]<class Real>(Real tolerance) {
    GaugeField<Real> u(lattice, {format});
    scatter(u, links);
    TensorField<Real> f(lattice);
    CloverField<Real> a(lattice);
    field_strength(f, u);
    clover_term(a, u, coefficient);
    EXPECT_LT(distance(gather(f), plain_f), tolerance);
    EXPECT_LT(distance(gather(a), plain_a), tolerance);
  };
  check(1e-14);
  check(1e-6F);
}

// The links are far from unitary: nothing may rely on U U^dagger = 1, since files are so only to 1e-6.
TEST(FieldStrength, AndCloverTermMatchTheirDefinitions) {
  const Lattice lattice = make_lattice();
  expect_plain_field_strength(lattice, noise(6, 36 * lattice.volume()), LinkFormat::reals18);
}

TEST(FieldStrength, AndCloverTermMatchTheirDefinitionsOnLinksOf12Reals) {
  const Lattice lattice = make_lattice();
  expect_plain_field_strength(lattice, gather(noise_links(lattice)), LinkFormat::reals12);
}

TEST(Observables, OnUnitAndNoiseLinks) {
  const Lattice lattice = make_lattice();
  const GaugeField<double> unit(lattice);
  EXPECT_EQ(plaquette(unit), 1);
  EXPECT_EQ(link_trace(unit), 1);
  EXPECT_NEAR(plaquette(noise_links(lattice, {LinkFormat::reals12})), reference_number("plaquette"), 1e-14);
}

TEST(Observables, AFoldedSignShowsInTheDeterminantAlone) {
  auto u = noise_links(small_lattice());
  Global links = gather(u);
  const auto last = static_cast<std::int64_t>(links.size() / 9 - 1);
  set_matrix(links, last, -matrix_at(links, last));
  scatter(u, links);
  EXPECT_LT(link_deviation(u).unitarity, 1e-14);
  EXPECT_NEAR(link_deviation(u).determinant, 2, 1e-14);
  expect_error("boundary sign", [&] { project_su3(u); });
}

TEST(UpdateLinks, CompressedLinksDoNotDrift) {
  GaugeField<float> u(small_lattice(), {LinkFormat::reals12});
  MomentumField<float> p(u.lattice());
  for (int step = 0; step < 100; ++step) {
    draw_gaussian(p, step);
    update_links(u, 0.5, p);
  }
  EXPECT_LT(link_deviation(u).unitarity, 1e-6);
}

TEST(UpdateLinks, IsReversibleAndStaysInSu3) {
  const Lattice lattice = small_lattice();
  auto u = noise_links(lattice);
  MomentumField<double> p(lattice);
  draw_gaussian(p, 3);
  update_links(u, 0.7, p);
  EXPECT_GT(distance(u, noise_links(lattice)), 0.5);
  EXPECT_LT(link_deviation(u).unitarity, 1e-14);
  update_links(u, -0.7, p);
  EXPECT_LT(distance(u, noise_links(lattice)), 1e-14);
  expect_error("the step is nan", [&] { update_links(u, NAN, p); });
}

}  // namespace
}  // namespace trefoil::test
