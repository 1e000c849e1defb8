#include "support/support.hpp"

namespace trefoil::test {
namespace {

SpinorField<double> gamma5(SpinorField<double> psi) {
  Global values = psi.download();
  for (std::size_t k = 0; k < values.size(); ++k) values[k] *= k % 12 < 6 ? 1 : -1;
  psi.upload(values);
  return psi;
}

template <class Real>
void expect_reference_operators(LinkFormat format, CloverInverse inverse, double tolerance) {
  const Lattice lattice = make_lattice();
  const auto u = noise_links<Real>(lattice, {format});
  const auto psi = noise_spinor<Real>(lattice);
  SpinorField<Real> out(lattice);
  CloverDirac(u, {.kappa = 0.125}).hop(out, psi);
  expect_reference("hop", out, tolerance);
  for (auto [kind, quarks] : reference_quarks()) {
    quarks.inverse = inverse;
    for (const auto& [scheme, parameters] : in_all_schemes(quarks)) {
      const CloverDirac m(u, parameters);
      expect_reference((kind + "/apply/").append(scheme), applied(m, psi.part(m.domain())), tolerance);
    }
  }
}

TEST(Dirac, MatchesTheReferenceInDouble) {
  expect_reference_operators<double>(LinkFormat::reals18, CloverInverse::on_the_fly, 1e-11);
  expect_reference_operators<double>(LinkFormat::reals12, CloverInverse::stored, 1e-11);
}

TEST(Dirac, MatchesTheReferenceInSingle) {
  expect_reference_operators<float>(LinkFormat::reals18, CloverInverse::stored, 1e-6);
  expect_reference_operators<float>(LinkFormat::reals12, CloverInverse::on_the_fly, 1e-6);
}

TEST(Dirac, MatchesTheReferenceIn16Bits) {
  expect_reference_operators<Fixed16>(LinkFormat::reals12, CloverInverse::on_the_fly, 2e-4);
  expect_reference_operators<Fixed16>(LinkFormat::reals8, CloverInverse::stored, 2e-4);
}

TEST(Dirac, ConvertsOtherLinksAndFollowsThemOnBatches) {
  const Lattice lattice = small_lattice();
  const auto check = [&]<class Stored, class Link>(Stored, Link, LinkFormat format, double tolerance) {
    for (const auto& [scheme, parameters] : in_all_schemes(twisted_quarks)) {
      GaugeField<Link> u(lattice, {format, Coordinates{1, 1, 1, 1}});
      const CloverDirac<Stored> m(u, parameters);
      SpinorField<Stored> in(lattice, {.parity = m.domain(), .batch = 3});
      draw_gaussian(in, 1);
      auto out = in;
      m.apply(out, in);
      copy(u, noise_links(lattice));
      m.apply(out, in, Adjoint::yes);
      SpinorField<double> member(lattice, {m.domain()});
      for (int i = 0; i < 3; ++i) {
        copy(member, in.member(i));
        EXPECT_LT(distance(out.member(i), applied(CloverDirac(noise_links(lattice), parameters), member, Adjoint::yes)),
                  tolerance)
            << scheme;
      }
    }
  };
  check(0.0, 0.0, LinkFormat::reals8, 1e-14);
  check(0.0, 0.0F, LinkFormat::reals12, 1e-6);
  check(0.0F, 0.0, LinkFormat::reals18, 1e-6);
  check(0.0F, Fixed16(), LinkFormat::reals8, 1e-4);
  check(Fixed16(), 0.0, LinkFormat::reals18, 1e-4);
}

// On a GPU, a thread takes two members of an even batch. The large csw makes some site terms indefinite.
TEST(Dirac, TreatsAnEvenBatchIn16BitsAsItsMembers) {
  const auto u = noise_links<Fixed16>(small_lattice(), {LinkFormat::reals12});
  for (const auto& [csw, mu] : {std::pair(1.3, 0.0), {1.3, 0.2}, {0.0, 0.0}, {4.0, 0.0}}) {
    const CloverDirac m(u, {.kappa = 0.125, .csw = csw, .mu = mu, .even_odd = EvenOdd::symmetric});
    SpinorField<Fixed16> in(u.lattice(), {.parity = m.domain(), .batch = 4});
    draw_gaussian(in, 1);
    auto out = in;
    m.apply(out, in);
    for (int i = 0; i < 4; ++i) EXPECT_LT(distance(out.member(i), applied(m, in.member(i))), 1e-4) << csw;
  }
}

TEST(Dirac, TheNormalOperatorIsTheAdjointAfterTheOperator) {
  const Lattice lattice = small_lattice();
  const auto check = [&]<class Stored>(Stored, DiracParameters quarks, double tolerance) {
    for (const bool all_faces : {true, false}) {
      GaugeOptions options;
      if (all_faces) options.radius = {1, 1, 1, 1};
      quarks.inverse = all_faces ? CloverInverse::on_the_fly : CloverInverse::stored;
      const auto u = noise_links<double>(lattice, options);
      for (const auto& [scheme, parameters] : in_all_schemes(quarks)) {
        const CloverDirac<Stored> m(u, parameters);
        SpinorField<Stored> in(lattice, {.parity = m.domain()});
        draw_gaussian(in, 1);
        auto mx = in;
        auto out = in;
        m.apply_normal(out, mx, in);
        EXPECT_LT(distance(mx, applied(m, in)), tolerance) << scheme;
        EXPECT_LT(distance(out, applied(m, applied(m, in), Adjoint::yes)), tolerance) << scheme;
        expect_error("shares storage", [&] { m.apply_normal(out, out, in); });
      }
    }
  };
  for (const auto& [kind, quarks] : reference_quarks()) {
    check(double{}, quarks, 1e-14);
    check(float{}, quarks, 1e-6);
    check(Fixed16{}, quarks, 2e-4);
  }
}

TEST(Dirac, AdjointsAreAdjoint) {
  const Lattice lattice = small_lattice();
  const auto u = noise_links(lattice);
  for (auto [name, parameters] : all_operators()) {
    for (const CloverInverse inverse : {CloverInverse::on_the_fly, CloverInverse::stored}) {
      parameters.inverse = inverse;
      const CloverDirac m(u, parameters);
      const auto x = noise_spinor(lattice, m.domain(), 3);
      const auto y = noise_spinor(lattice, m.domain(), 4);
      EXPECT_LT(std::abs(inner_product(y, applied(m, x)) - inner_product(applied(m, y, Adjoint::yes), x)),
                1e-14 * norm2(x))
          << name;
    }
  }
}

TEST(Dirac, IsGamma5Hermitian) {
  const Lattice lattice = small_lattice();
  const auto u = noise_links(lattice);
  for (auto [name, parameters] : all_operators()) {
    if (parameters.even_odd == EvenOdd::symmetric) continue;  // T_p^-1 changes sides
    const CloverDirac m(u, parameters);
    parameters.mu = -parameters.mu;
    const auto x = noise_spinor(lattice, m.domain());
    EXPECT_LT(distance(gamma5(applied(m, gamma5(x))), applied(CloverDirac(u, parameters), x, Adjoint::yes)), 1e-14)
        << name;
  }
}

TEST(Dirac, IsBuiltFromItsPublicPieces) {
  const Lattice lattice = small_lattice();
  for (const double csw : {0.0, 1.3, 8.0}) {
    const CloverDirac m(noise_links(lattice),
                        {0.125, csw, 0.07, twisted_quarks.theta, EvenOdd::asymmetric, Parity::odd});
    const auto x = noise_spinor(lattice, Parity::odd);
    SpinorField<double> even(lattice, {Parity::even});
    auto hops = x;
    auto sum = x;
    m.hop(even, x, Adjoint::yes);
    m.apply_site_inverse(even, even, Adjoint::yes);
    m.hop(hops, even, Adjoint::yes);
    m.apply_site_term(sum, sum, Adjoint::yes);
    axpby(sum, -0.125 * 0.125, hops, 1);
    EXPECT_LT(distance(sum, applied(m, x, Adjoint::yes)), 1e-13) << csw;

    m.apply_site_inverse(sum, x);
    m.apply_site_term(sum, sum);
    EXPECT_LT(distance(sum, x), 1e-13) << csw;
  }
}

TEST(Dirac, LogDetWithoutCloverIsTheLimitOfThatWithIt) {
  const auto u = noise_links(small_lattice());
  EXPECT_NEAR(CloverDirac(u, {0.125, 0, 0.4}).log_det_action(Parity::odd),
              CloverDirac(u, {0.125, 1e-9, 0.4}).log_det_action(Parity::odd), 1e-11);
}

TEST(Dirac, RefusesBadInputAndKeepsItsOutput) {
  const Lattice lattice = small_lattice();
  const auto u = noise_links(lattice);
  const double on_last_rank = world().rank() == world().size() - 1 ? NAN : 0.1;
  expect_error("kappa is nan", [&] { CloverDirac(u, {}); });
  expect_error("csw is nan", [&] { CloverDirac(u, {0.1, on_last_rank}); });
  expect_error("mu is inf", [&] { CloverDirac(u, {0.1, 1, INFINITY}); });
  expect_error("theta is nan", [&] { CloverDirac(u, {.kappa = 0.1, .theta = {0, NAN, 0, 0}}); });
  expect_error("even or odd", [&] { CloverDirac(u, with_scheme(twisted_quarks, EvenOdd::symmetric, Parity::both)); });

  const CloverDirac m(u, with_scheme(twisted_quarks, EvenOdd::asymmetric));
  auto out = noise_spinor(lattice, Parity::even);
  expect_error("the input has the wrong parity", [&] { m.apply(out, noise_spinor(lattice, Parity::odd)); });
  expect_error("the output has the wrong parity", [&] { m.hop(out, noise_spinor(lattice, Parity::even)); });
  expect_error("different lattices", [&] { m.apply(out, noise_spinor(small_lattice(), Parity::even)); });
  expect_error("shares storage", [&] { m.apply(out, out); });
  EXPECT_EQ(distance(out, noise_spinor(lattice, Parity::even)), 0);
}

}  // namespace
}  // namespace trefoil::test
