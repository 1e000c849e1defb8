#include "support/support.hpp"

namespace trefoil::test {
namespace {

/// F_mu,nu at one site, by walking around each of the four leaves.
Matrix3 plain_field_strength(const Lattice& lattice, const Global& u, std::int64_t site, int mu, int nu) {
  const std::array<std::array<int, 2>, 4> loop{{{mu, 1}, {nu, 1}, {mu, -1}, {nu, -1}}};
  Matrix3 q{};
  for (int first = 0; first < 4; ++first) {
    Matrix3 leaf = detail::identity<double, 3>();
    for (int k = 0; k < 4; ++k) {
      const auto [direction, by] = loop[(first + k) % 4];
      const std::int64_t next = neighbour(lattice, site, direction, by);
      leaf = leaf * (by > 0 ? matrix_at(u, 4 * site + direction) : dagger(matrix_at(u, 4 * next + direction)));
      site = next;
    }
    q = q + leaf;
  }
  return 0.125 * (q - dagger(q));
}

// The links are far from unitary: nothing may rely on U U^dagger = 1, since files are so only to 1e-6.
TEST(FieldStrength, AndCloverTermMatchTheirDefinitions) {
  const Lattice lattice = make_lattice();
  const Global links = noise(6, 36 * lattice.volume());
  constexpr double coefficient = 0.17;
  Global plain_f(54 * lattice.volume());
  Global plain_a(72 * lattice.volume());
  for (std::int64_t site = 0; site < lattice.volume(); ++site) {
    for (int k = 0; k < 12; ++k) plain_a[72 * site + 6 * k + k % 6] = 1;
    for (int mu = 0, plane = 0; mu < 4; ++mu) {
      for (int nu = mu + 1; nu < 4; ++nu, ++plane) {
        set_matrix(plain_f, 6 * site + plane, plain_field_strength(lattice, links, site, mu, nu));
        for (int k = 0; k < 72; ++k) {
          const int row = k / 6;
          const int column = k % 6 + row / 6 * 6;
          plain_a[72 * site + k] -= coefficient * gamma_product(mu, nu, row / 3, column / 3) *
                                    plain_f[9 * (6 * site + plane) + 3 * (row % 3) + column % 3];
        }
      }
    }
  }
  const auto check = [&]<class Real>(Real tolerance) {
    GaugeField<Real> u(lattice);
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
