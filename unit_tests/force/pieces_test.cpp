#include <set>

#include "lattice/rank_grid.hpp"
#include "support/support.hpp"

namespace trefoil::test {
namespace {

const std::array<std::pair<std::string, Parity>, 2> parities{{{"even", Parity::even}, {"odd", Parity::odd}}};

TEST(CloverDerivative, MatchesTheReferenceScaledAndAdded) {
  const Lattice lattice = make_lattice();
  const auto check = [&]<class Real>(LinkFormat format, Real tolerance) {
    const auto u = noise_links<Real>(lattice, {format});
    TensorField<Real> w(lattice);
    scatter(w, noise(3, 54 * lattice.volume()));
    MomentumField<Real> rest(lattice);
    add_clover_derivative(rest, 0.5, u, w);
    for (const auto& [name, parity] : parities) {
      TensorField<Real> half(lattice, {parity});
      scatter(half, gather(w));
      MomentumField<Real> force(lattice);
      add_clover_derivative(force, 1.5, u, w, parity);
      add_clover_derivative(force, -0.5, u, half);
      expect_reference("clover_derivative/" + name, force, tolerance);
      add_clover_derivative(rest, -0.5, u, half);
    }
    EXPECT_LT(std::sqrt(norm2(rest) / static_cast<double>(lattice.volume())), tolerance);
  };
  check(LinkFormat::reals18, 1e-11);
  check(LinkFormat::reals12, 1e-11);
  check(LinkFormat::reals18, 2e-6F);
}

TEST(LogDet, MatchesTheReferenceOnTheFlyAndStored) {
  const auto u = noise_links(make_lattice());
  for (auto [kind, quarks] : reference_quarks()) {
    const CloverDirac m(u, quarks);
    quarks.inverse = CloverInverse::stored;
    const CloverDirac stored(u, quarks);
    MomentumField<double> sum(u.lattice());
    for (const auto& [name, parity] : parities) {
      MomentumField<double> force(u.lattice());
      add_log_det_force(force, 1, m, parity);
      expect_reference((kind + "/log_det/").append(name), m.log_det_action(parity), force);

      TensorField<double> w(u.lattice());
      MomentumField<double> from_stored(u.lattice());
      add_sigma_trace(w, 2 * quarks.kappa * quarks.csw, stored, parity);
      add_clover_derivative(from_stored, 1, u, w);
      EXPECT_LT(distance(from_stored, force), 1e-13);
      add_log_det_force(sum, 1, stored, parity);
    }
    MomentumField<double> both(u.lattice());
    add_log_det_force(both, 1, m, Parity::both);
    EXPECT_LT(distance(both, sum), 1e-13);
    EXPECT_NEAR(m.log_det_action(Parity::both),
                stored.log_det_action(Parity::even) + stored.log_det_action(Parity::odd), 1e-11);
  }
}

// The first S_ee in the log of Chroma's test t_leapfrog.prec_slrc, for a Schroedinger-functional field.
TEST(LogDet, MatchesChroma) {
  GaugeField<double> u(Lattice(Communicator(MPI_COMM_SELF), {{4, 4, 4, 4}}));
  Global links = gather(u);
  for (int link = 0; link < 256; ++link) {
    for (int c = 0; c < 3 && link % 4 != 3; ++c) {
      links[9 * link + 4 * c] = std::polar(1.0, M_PI * (c - 1) / 12);
      links[9 * (768 + link) + 4 * c] = std::polar(1.0, M_PI * std::array{-5, 2, 3}[c] / 12);
    }
  }
  scatter(u, links);
  EXPECT_NEAR(CloverDirac(u, {0.115, 1.2}).log_det_action(Parity::even), -4507.56105492407 - 3072 * std::log(0.23),
              1e-9);
}

/// Those on which eliminating either block meets a negative pivot.
int indefinite_sites(const GaugeField<double>& u, double coefficient) {
  CloverField<double> a(u.lattice());
  clover_term(a, u, coefficient);
  Global blocks = gather(a);
  std::set<std::size_t> sites;
  for (std::size_t block = 0; block < blocks.size() / 36; ++block) {
    std::complex<double>* b = &blocks[36 * block];
    for (int k = 0; k < 6; ++k) {
      if (b[7 * k].real() < 0) sites.insert(block / 2);
      for (int n = 6 * k + 6; n < 36; ++n) {
        if (n % 6 > k) b[n] -= b[n - n % 6 + k] * b[6 * k + n % 6] / b[7 * k].real();
      }
    }
  }
  return static_cast<int>(sites.size());
}

TEST(LogDet, WorksOnIndefiniteBlocks) {
  constexpr DiracParameters rough{.kappa = 0.125, .csw = 8};
  const CloverDirac m(noise_links(make_lattice()), rough);
  EXPECT_EQ(indefinite_sites(m.links(), rough.kappa * rough.csw), 929);
  EXPECT_NEAR(m.log_det_action(Parity::even) / 8730.2397048136, 1, 1e-9);
  EXPECT_NEAR(m.log_det_action(Parity::odd) / 8420.4327796083, 1, 1e-9);
  MomentumField<double> force(m.links().lattice());
  add_log_det_force(force, 1, m, Parity::both);
  expect_reference("csw=8/log_det/both", m.log_det_action(Parity::both), force, 1e-9);
}

/// The largest eigenvalue of one chirality of K at a site, by repeated squaring.
double largest_eigenvalue(const GaugeField<double>& u, std::int64_t site) {
  CloverField<double> a(u.lattice());
  clover_term(a, u, -0.125);
  const Global blocks = gather(a);
  const auto block = detail::tabulate<double, 6, 6>([&](int i, int j) {
    const std::complex<double> z = blocks[72 * site + 6 * i + j];
    return detail::Complex<double>{z.real(), z.imag()};
  });
  auto projector = block;
  for (int n = 0; n < 20; ++n) projector = (1 / norm2(projector)) * (projector * projector);
  return 8 * trace(projector * (block - detail::identity<double, 6>())).re / trace(projector).re;
}

TEST(LogDet, ASingularBlockIsNamedOnEveryRank) {
  const Lattice lattice = make_lattice();
  const auto u = noise_links(lattice);
  const std::int64_t site = 3 + 4 * (4 + 6 * (7 + 8 * 9));
  const DiracParameters quarks{.kappa = 0.125, .csw = 8 / largest_eigenvalue(u, site)};
  const std::string message = "singular at site 3,4,7,9";
  const CloverDirac m(u, with_scheme(quarks, EvenOdd::asymmetric, Parity::even));
  MomentumField<double> force(lattice);
  auto psi = noise_spinor(lattice, Parity::odd);
  expect_error(message, [&] { return m.log_det_action(Parity::odd); });
  expect_error(message, [&] { add_log_det_force(force, 1, m, Parity::both); });
  expect_error(message, [&] { two_flavour_force(force, m, noise_spinor(lattice, Parity::even)); });
  for (const Adjoint adjoint : {Adjoint::no, Adjoint::yes}) {
    const CloverDirac symmetric(u, with_scheme(quarks, EvenOdd::symmetric, Parity::odd));
    expect_error(message, [&] { symmetric.apply(psi, noise_spinor(lattice, Parity::odd, 5), adjoint); });
  }
  EXPECT_EQ(norm2(force), 0);
  EXPECT_EQ(distance(psi, noise_spinor(lattice, Parity::odd)), 0);
  EXPECT_TRUE(std::isfinite(m.log_det_action(Parity::even)));
}

class Pairs : public testing::Test {
 protected:
  Lattice lattice = small_lattice();
  GaugeField<double> u = noise_links(lattice);
  SpinorField<double> a = noise_spinor(lattice, Parity::both, 3);
  SpinorField<double> b = noise_spinor(lattice, Parity::both, 4);
  SpinorField<double> even = noise_spinor(lattice, Parity::even, 5);
  SpinorField<double> odd = noise_spinor(lattice, Parity::odd, 6);
  std::vector<VectorPair<double>> pairs{{0.7, a, b}, {-1.3, even, odd}, {0.4, odd, a}, {2, even, even}};
  MomentumField<double> force{lattice};
};

TEST_F(Pairs, SigmaOuterProductMatchesItsDefinition) {
  Global plain(54 * lattice.volume());
  for (const auto& pair : pairs) {
    const Global x = gather(*pair.x);
    const Global y = gather(*pair.y);
    for (std::size_t k = 0; k < plain.size(); ++k) {
      const std::size_t site = k / 54;
      const auto [mu, nu] =
          std::array<std::array<int, 2>, 6>{{{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}}}[k / 9 % 6];
      for (std::size_t s = 0; s < 16; ++s) {
        plain[k] += pair.coefficient * gamma_product(mu, nu, static_cast<int>(s / 4), static_cast<int>(s % 4)) *
                    x[12 * site + 3 * (s % 4) + k / 3 % 3] * std::conj(y[12 * site + 3 * (s / 4) + k % 3]);
      }
    }
  }
  TensorField<double> expected(lattice);
  TensorField<double> w(lattice);
  scatter(expected, plain);
  add_sigma_outer_product(w, {pairs[0]});
  add_sigma_outer_product(w, {pairs[1], pairs[2], pairs[3]});
  EXPECT_LT(distance(w, expected), 1e-15);
}

TEST_F(Pairs, HopOuterProductIsTheSlopeOfItsAction) {
  add_hop_outer_product(force, CloverDirac(u, twisted_quarks), pairs);
  const auto action = [&](const GaugeField<double>& links) {
    double sum = 0;
    for (const auto& pair : pairs) {
      auto x = a;
      auto y = a;
      auto hx = a;
      x.upload(pair.x->download());
      y.upload(pair.y->download());
      CloverDirac(links, twisted_quarks).hop(hx, x);
      sum += pair.coefficient * inner_product(y, hx).real();
    }
    return sum;
  };
  EXPECT_LT(derivative_error(u, force, action), 1e-9);
}

TEST_F(Pairs, TheFusedForceIsTheSumOfItsPieces) {
  const CloverDirac m(u, twisted_quarks);
  std::vector<VectorPair<double>> many;
  for (int i = 1; i <= 120; ++i) many.push_back({1.0 / i, i % 2 == 0 ? a : b, i % 3 == 0 ? a : b});
  add_bilinear_force(force, m, many, {0.3, Parity::odd});

  std::vector<VectorPair<double>> scaled = many;
  for (auto& pair : scaled) pair.coefficient *= -twisted_quarks.kappa;
  TensorField<double> w(lattice);
  MomentumField<double> pieces(lattice);
  add_sigma_outer_product(w, scaled);
  add_sigma_trace(w, 0.3 * 2 * twisted_quarks.kappa, m, Parity::odd);
  add_clover_derivative(pieces, twisted_quarks.csw, u, w);
  for (const auto& pair : scaled) add_hop_outer_product(pieces, m, {pair});
  EXPECT_LT(distance(force, pieces), 1e-14);
}

TEST_F(Pairs, BilinearForcesOfSchurFormsAreTheSlopeOfTheirAction) {
  for (const Variant& variant : in_all_schemes(twisted_quarks)) {
    const CloverDirac m(u, variant.parameters);
    const auto x = a.part(m.domain());
    const auto y = b.part(m.domain());
    set_zero(force);
    add_bilinear_force(force, m, {{0.7, y, x}, {-0.2, x, x}});
    const auto action = [&](const GaugeField<double>& links) {
      auto mx = x;
      CloverDirac(links, m.parameters()).apply(mx, x);
      return 0.7 * inner_product(y, mx).real() - 0.2 * inner_product(x, mx).real();
    };
    EXPECT_LT(derivative_error(u, force, action), 1e-9) << variant.name;
  }
}

TEST_F(Pairs, BadInputIsRefused) {
  const CloverDirac m(u, twisted_quarks);
  const SpinorField<double> foreign(small_lattice());
  TensorField<double> w(lattice, {Parity::even});
  expect_error("the coefficient of pair 1 is nan", [&] { add_hop_outer_product(force, m, {{1, a, b}, {NAN, a, b}}); });
  expect_error("different lattices", [&] { add_sigma_outer_product(w, {{1, a, foreign}}); });
  expect_error("y has the wrong parity", [&] { add_bilinear_force(force, m, {{1, a, b}, {1, even, b}}); });
  expect_error("has no part on odd sites", [&] { add_clover_derivative(force, 1, u, w, Parity::odd); });
  expect_error("has no part on all sites", [&] { add_sigma_trace(w, 1, m, Parity::both); });
  expect_error("the coefficient is inf", [&] { add_clover_derivative(force, INFINITY, u, w); });
  EXPECT_EQ(norm2(force), 0);
}

}  // namespace
}  // namespace trefoil::test
