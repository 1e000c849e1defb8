#include <numeric>

#include "support/support.hpp"
#include "trefoil/trefoil.h"

namespace trefoil::test {
namespace {

/// Valid to the end of the statement.
const trefoil_array* array(Global& values, const trefoil_layout* layout = nullptr, trefoil_array&& made = {}) {
  made = {{values.data()}, 2 * values.size(), layout, 0, 0};
  return &made;
}

class CInterface : public testing::Test {
 protected:
  void SetUp() override {
    trefoil_lattice_options options = trefoil_default_lattice_options();
    options.ranks = grid().data();
    std::copy_n(lattice.extents().begin(), 4, options.extents);
    ASSERT_EQ(trefoil_lattice_create(&sites, world().handle(), &options), TREFOIL_OK);
    ASSERT_EQ(trefoil_gauge_create(&links, sites), TREFOIL_OK);
    Global values = u.download();
    ASSERT_EQ(trefoil_gauge_import(links, array(values)), TREFOIL_OK);
    trefoil_quarks quarks{};  // as a program that knows only the first members has it
    quarks.kappa = twisted_quarks.kappa;
    quarks.csw = twisted_quarks.csw;
    quarks.mu = twisted_quarks.mu;
    std::ranges::copy(twisted_quarks.theta, quarks.theta);
    quarks.even_odd = TREFOIL_EVEN_ODD_SYMMETRIC;
    quarks.parity = TREFOIL_PARITY_ODD;
    ASSERT_EQ(trefoil_operator_create(&dirac, links, &quarks), TREFOIL_OK);
  }

  void TearDown() override {
    trefoil_lattice_destroy(sites);
    trefoil_gauge_destroy(links);
    trefoil_operator_destroy(dirac);
  }

  auto spinor(int parity) {
    trefoil_spinor* psi = nullptr;
    Global values = noise_spinor(lattice).download();
    EXPECT_EQ(trefoil_spinor_create(&psi, sites, parity), TREFOIL_OK);
    EXPECT_EQ(trefoil_spinor_import(psi, array(values)), TREFOIL_OK);
    return std::shared_ptr<trefoil_spinor>(psi, trefoil_spinor_destroy);
  }

  /// As the C interface makes it. The tests' own lattices send faces in another order, which rounds differently.
  Lattice lattice{world(), {small_lattice().extents(), grid()}};
  GaugeField<double> u = noise_links(lattice);
  CloverDirac<double> m{u, with_scheme(twisted_quarks, EvenOdd::symmetric, Parity::odd)};
  trefoil_lattice* sites = nullptr;
  trefoil_gauge* links = nullptr;
  trefoil_operator* dirac = nullptr;
};

TEST_F(CInterface, GivesTheForceAndTheSolutionOfTheLibrary) {
  MomentumField<double> force(lattice);
  const double action = two_flavour_force(force, m, noise_spinor(lattice, Parity::odd), {-0.5}).action;
  trefoil_momentum* p = nullptr;
  trefoil_report report{};
  Global values(36 * lattice.local_volume());
  ASSERT_EQ(trefoil_momentum_create(&p, sites), TREFOIL_OK);
  EXPECT_EQ(trefoil_two_flavour_force(p, -0.5, dirac, spinor(TREFOIL_PARITY_ODD).get(), nullptr, &report), TREFOIL_OK);
  EXPECT_EQ(trefoil_momentum_export(array(values), p), TREFOIL_OK);
  EXPECT_NEAR(report.action, action, 1e-12 * std::abs(action));
  EXPECT_LT(distance(values, force.download()), 1e-12);
  double energy = 0;
  EXPECT_EQ(trefoil_momentum_set_zero(p), TREFOIL_OK);
  EXPECT_EQ(trefoil_momentum_norm2(&energy, p), TREFOIL_OK);
  EXPECT_EQ(energy, 0);
  EXPECT_EQ(trefoil_momentum_import(p, array(values)), TREFOIL_OK);
  EXPECT_EQ(trefoil_momentum_norm2(&energy, p), TREFOIL_OK);
  EXPECT_NEAR(energy, norm2(force), 1e-11 * energy);
  trefoil_momentum_destroy(p);

  auto expected = noise_spinor(lattice);
  solve_dirac(expected, m, expected, precise);
  trefoil_solver_options solver{1e-12, 0, TREFOIL_METHOD_CG, nullptr, 0};
  trefoil_multigrid_options levels{{{5, 1, 1, 1}}, {4}};
  EXPECT_EQ(trefoil_multigrid_create(&solver.multigrid, dirac, &levels), TREFOIL_FAILED);
  levels = {{{2, 2, 2, 2}}, {4}};
  ASSERT_EQ(trefoil_multigrid_create(&solver.multigrid, dirac, &levels), TREFOIL_OK);
  const auto x = spinor(TREFOIL_PARITY_BOTH);
  EXPECT_EQ(trefoil_solve_dirac(x.get(), dirac, x.get(), &solver, &report), TREFOIL_OK);
  values.resize(12 * lattice.local_volume());
  EXPECT_EQ(trefoil_spinor_export(array(values), x.get()), TREFOIL_OK);
  EXPECT_LT(distance(values, expected.download()), 1e-10);
  trefoil_multigrid_destroy(solver.multigrid);
}

TEST_F(CInterface, APseudofermionIsTheAdjointOfGaussianNoise) {
  const auto phi = spinor(TREFOIL_PARITY_ODD);
  const auto eta = spinor(TREFOIL_PARITY_ODD);
  Global drawn(12 * lattice.local_volume());
  Global expected(drawn.size());
  EXPECT_EQ(trefoil_draw_pseudofermion(phi.get(), dirac, 7), TREFOIL_OK);
  EXPECT_EQ(trefoil_spinor_export(array(drawn), phi.get()), TREFOIL_OK);
  EXPECT_EQ(trefoil_spinor_draw_gaussian(eta.get(), 7), TREFOIL_OK);
  EXPECT_EQ(trefoil_operator_apply(phi.get(), dirac, eta.get(), 1), TREFOIL_OK);
  EXPECT_EQ(trefoil_spinor_export(array(expected), phi.get()), TREFOIL_OK);
  EXPECT_EQ(drawn, expected);

  SpinorField<double> noise(lattice, {Parity::odd});
  draw_gaussian(noise, 7);
  EXPECT_EQ(drawn, applied(m, noise, Adjoint::yes).download());
}

TEST_F(CInterface, GivesNoBoundaryByOmission) {
  const auto expect_theta = [&](const trefoil_quarks& quarks, const Theta& theta) {
    trefoil_operator* made = nullptr;
    ASSERT_EQ(trefoil_operator_create(&made, links, &quarks), TREFOIL_OK) << trefoil_message();
    const auto out = spinor(TREFOIL_PARITY_BOTH);
    Global values(12 * lattice.local_volume());
    EXPECT_EQ(trefoil_operator_apply(out.get(), made, spinor(TREFOIL_PARITY_BOTH).get(), 0), TREFOIL_OK);
    EXPECT_EQ(trefoil_spinor_export(array(values), out.get()), TREFOIL_OK);
    EXPECT_EQ(values, applied(CloverDirac(u, {.kappa = 0.1, .theta = theta}), noise_spinor(lattice)).download());
    trefoil_operator_destroy(made);
  };
  trefoil_quarks quarks = trefoil_default_quarks();
  quarks.kappa = 0.1;
  expect_theta(quarks, DiracParameters().theta);
  quarks.theta[3] = 0;
  expect_theta(quarks, periodic);

  trefoil_quarks zeroed{};
  zeroed.kappa = 0.1;
  trefoil_operator* refused = nullptr;
  EXPECT_EQ(trefoil_operator_create(&refused, links, &zeroed), TREFOIL_FAILED);
  EXPECT_NE(std::string(trefoil_message()).find("trefoil_default_quarks"), std::string::npos);
  zeroed.theta[3] = 1;
  expect_theta(zeroed, antiperiodic);
}

TEST_F(CInterface, KnowsTheBlockOfEachRank) {
  Coordinates origin{};
  Coordinates extents{};
  EXPECT_EQ(trefoil_lattice_block(origin.data(), extents.data(), sites), TREFOIL_OK);
  EXPECT_EQ(origin, lattice.origin());
  EXPECT_EQ(extents, lattice.local_extents());
}

TEST_F(CInterface, ExportsInTheLayoutsOfTheLibrary) {
  std::vector<int> ipt(lattice.local_volume());
  std::iota(ipt.rbegin(), ipt.rend(), 0);
  std::array<trefoil_layout*, 4> handles{};
  EXPECT_EQ(trefoil_layout_qdp(&handles[0], sites), TREFOIL_OK);
  EXPECT_EQ(trefoil_layout_milc(&handles[1], sites), TREFOIL_OK);
  EXPECT_EQ(trefoil_layout_tmlqcd(&handles[2], sites, twisted_quarks.theta.data()), TREFOIL_OK);
  EXPECT_EQ(trefoil_layout_openqcd(&handles[3], sites, ipt.data()), TREFOIL_OK);
  const std::array layouts{qdp_layout(lattice), milc_layout(lattice), tmlqcd_layout(lattice, twisted_quarks.theta),
                           openqcd_layout(lattice, ipt)};
  for (int k = 0; k < 4; ++k) {
    Global values(12 * lattice.local_volume());
    Global expected(values.size());
    export_array(reinterpret_cast<double*>(expected.data()), 2 * values.size(), noise_spinor(lattice), layouts[k]);
    EXPECT_EQ(trefoil_spinor_export(array(values, handles[k]), spinor(TREFOIL_PARITY_BOTH).get()), TREFOIL_OK);
    EXPECT_EQ(values, expected);

    const std::size_t n = 18 * lattice.local_volume();
    std::vector<float> from_c(4 * n);
    std::vector<float> wanted(4 * n);
    const trefoil_array four{{from_c.data(), &from_c[n], &from_c[2 * n], &from_c[3 * n]}, n, handles[k], 1, 0};
    export_array({wanted.data(), &wanted[n], &wanted[2 * n], &wanted[3 * n]}, n, u, layouts[k]);
    EXPECT_EQ(trefoil_gauge_export(&four, links), TREFOIL_OK);
    EXPECT_EQ(from_c, wanted);
    trefoil_layout_destroy(handles[k]);
  }
}

TEST_F(CInterface, TurnsErrorsIntoAStatusAndAMessage) {
  const auto expect_failure = [](trefoil_status status, const char* text, trefoil_status expected = TREFOIL_FAILED) {
    EXPECT_EQ(status, expected);
    EXPECT_NE(std::string(trefoil_message()).find(text), std::string::npos) << trefoil_message();
  };
  const auto x = spinor(TREFOIL_PARITY_BOTH);
  const trefoil_solver_options limited{0, 2, TREFOIL_METHOD_CG, nullptr, 0};
  expect_failure(trefoil_solve_dirac(x.get(), dirac, x.get(), &limited, nullptr), "iteration limit");
  expect_failure(trefoil_gauge_read(links, "no such file"), "no such file");
  double mean = 0;
  Global one(1);
  expect_failure(trefoil_gauge_export(array(one), links), "an array of 2 reals");
  trefoil_spinor* psi = nullptr;
  expect_failure(trefoil_spinor_create(&psi, sites, 3), "the parity is 3");
  EXPECT_EQ(psi, nullptr);
  expect_failure(trefoil_gauge_plaquette(&mean, nullptr), "NULL", TREFOIL_FAILED_HERE);
  EXPECT_EQ(trefoil_gauge_plaquette(&mean, links), TREFOIL_OK);
  EXPECT_EQ(mean, plaquette(u));
}

}  // namespace
}  // namespace trefoil::test
