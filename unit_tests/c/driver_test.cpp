// What a production driver needs of the C interface, for each action and boundary.
#include "support/support.hpp"
#include "trefoil/trefoil.h"

namespace trefoil::test {
namespace {

// examples/fortran.f90 has these structs too.
static_assert(sizeof(trefoil_lattice_options) == 80 && sizeof(trefoil_quarks) == 136 && sizeof(trefoil_report) == 24);

void ok(trefoil_status status) {
  if (status != TREFOIL_OK) throw Error(trefoil_message());
}

template <class Handle, class... Parameter, class... Argument>
std::shared_ptr<Handle> made(void (*destroy)(Handle*), trefoil_status (*create)(Handle**, Parameter...),
                             Argument... arguments) {
  Handle* handle = nullptr;
  ok(create(&handle, arguments...));
  return {handle, destroy};
}

trefoil_array array_over(Global& values) { return {{values.data()}, 2 * values.size(), nullptr, 0, 0}; }

/// The same action in both interfaces.
struct DriverAction {
  const char* name;
  TimeBoundary boundary;
  DiracParameters quarks;
  StoutSmearing stout;
  std::function<void(trefoil_quarks&, trefoil_stout&)> in_c;
};

const std::vector<DriverAction> driver_actions{
    {"exponential_sf",
     {BoundaryKind::sf, {0.3, -0.7, 0.2, 0.5}},
     {.clover = CloverKind::exponential, .cf = {0.9, 1.2}},
     {0.1, 2},
     [](trefoil_quarks& q, trefoil_stout& s) {
       q.exponential = 1, q.cf[0] = 0.9, q.cf[1] = 1.2, s.rho = 0.1, s.steps = 2;
     }},
    {"doublet_open",
     {BoundaryKind::open},
     {.mu = 0.2, .epsilon = 0.1},
     {},
     [](trefoil_quarks& q, trefoil_stout&) { q.mu = 0.2, q.doublet = 1, q.epsilon = 0.1; }},
    {"schur_mu_open_sf",
     {BoundaryKind::open_sf, {0, 0, 0.2, 0.5}},
     {.schur_mu = 0.3},
     {},
     [](trefoil_quarks& q, trefoil_stout&) { q.schur_mu = 0.3; }},
    {"anisotropic",
     {},
     {.space_hop = 0.6, .csw_t = 0},
     {0.14, 1, spatial_directions},
     [](trefoil_quarks& q, trefoil_stout& s) {
       q.space_hop = 0.6, q.csw_t_is_given = 1, s.rho = 0.14, s.space_only = 1;
     }}};

class CDriver : public testing::TestWithParam<int> {
 protected:
  CDriver() {
    trefoil_lattice_options options = trefoil_default_lattice_options();
    std::ranges::copy(lattice.extents(), options.extents);
    std::ranges::copy(action.boundary.sf_angles, options.sf_angles);
    options.ranks = grid().data();
    options.boundary = static_cast<int>(action.boundary.kind);
    sites = made(trefoil_lattice_destroy, trefoil_lattice_create_fortran, MPI_Comm_c2f(world().handle()), &options);
    links = made(trefoil_gauge_destroy, trefoil_gauge_create, sites.get());
    Global values = u.download();
    const trefoil_array array = array_over(values);
    ok(trefoil_gauge_import(links.get(), &array));
    trefoil_stout stout = trefoil_default_stout();
    action.in_c(c_quarks, stout);
    smeared = made(trefoil_smeared_destroy, trefoil_smeared_create, links.get(), &stout);
    dirac = c_operator(0.11);
    p = made(trefoil_momentum_destroy, trefoil_momentum_create, sites.get());
    c_phi = c_spinors(1);
    ok(trefoil_spinor_draw_gaussian(c_phi.get(), 3));
    draw_gaussian(phi, 3);
    solver.tolerance = precise.tolerance;
  }

  [[nodiscard]] CloverDirac<double> operator_on(const GaugeField<double>& thin, double kappa = 0.11) const {
    GaugeField<double> fat = thin;
    stout_smear(fat, thin, action.stout);
    DiracParameters quarks = with_scheme(action.quarks, EvenOdd::asymmetric);
    quarks.kappa = kappa;
    quarks.csw = 1.3;
    return {fat, quarks};
  }

  std::shared_ptr<trefoil_operator> c_operator(double kappa) {
    c_quarks.kappa = kappa;
    c_quarks.csw = 1.3;
    c_quarks.even_odd = TREFOIL_EVEN_ODD_ASYMMETRIC;
    return made(trefoil_operator_destroy, trefoil_operator_create_smeared, smeared.get(), &c_quarks);
  }

  std::shared_ptr<trefoil_spinor> c_spinors(int batch) {
    const trefoil_spinor_options options{TREFOIL_PARITY_EVEN, batch, action.quarks.flavours()};
    return made(trefoil_spinor_destroy, trefoil_spinor_create_batch, sites.get(), &options);
  }

  /// The momentum must hold -1/2 times the force of that action.
  void expect_force_of(const std::function<double(const GaugeField<double>&)>& of) {
    ok(trefoil_momentum_axpby(p.get(), -3, p.get(), 1));
    Global values(36 * lattice.local_volume());
    const trefoil_array array = array_over(values);
    ok(trefoil_momentum_export(&array, p.get()));
    MomentumField<double> force(lattice);
    force.upload(values);
    EXPECT_LT(derivative_error(u, force, of), 1e-7);
    ok(trefoil_momentum_set_zero(p.get()));
  }

  const DriverAction& action = driver_actions[GetParam()];
  Lattice lattice = small_lattice(action.boundary);
  GaugeField<double> u = noise_links(lattice);
  SpinorField<double> phi{lattice, {.parity = Parity::even, .flavours = action.quarks.flavours()}};
  trefoil_quarks c_quarks = trefoil_default_quarks();
  trefoil_solver_options solver = trefoil_default_solver_options();
  std::shared_ptr<trefoil_lattice> sites;
  std::shared_ptr<trefoil_gauge> links;
  std::shared_ptr<trefoil_smeared> smeared;
  std::shared_ptr<trefoil_operator> dirac;
  std::shared_ptr<trefoil_momentum> p;
  std::shared_ptr<trefoil_spinor> c_phi;
};

TEST_P(CDriver, HasTheForcesOfTwoFlavoursAndOfARatio) {
  const auto two_flavours = [&](const auto& v) { return two_flavour_action(operator_on(v), phi, precise).action; };
  trefoil_report report{};
  ok(trefoil_two_flavour_action(&report, dirac.get(), c_phi.get(), &solver));
  EXPECT_NEAR(report.action, two_flavours(u), 1e-11 * std::abs(report.action));
  const auto x = c_spinors(1);
  ok(trefoil_solve_normal(x.get(), dirac.get(), c_phi.get(), &solver, nullptr));
  ok(trefoil_two_flavour_force_from_solution(p.get(), -0.25, dirac.get(), x.get()));
  ok(trefoil_two_flavour_force(p.get(), -0.25, dirac.get(), c_phi.get(), &solver, nullptr));
  expect_force_of(two_flavours);

  const auto heavy = c_operator(0.07);
  ok(trefoil_operator_apply(x.get(), heavy.get(), c_phi.get(), 1));
  ok(trefoil_solve_adjoint(x.get(), dirac.get(), x.get(), &solver, nullptr));
  ok(trefoil_solve(x.get(), dirac.get(), x.get(), &solver, nullptr));
  ok(trefoil_ratio_force_from_solution(p.get(), -0.5, dirac.get(), heavy.get(), c_phi.get(), x.get()));
  expect_force_of([&](const auto& v) {
    auto y = applied(operator_on(v, 0.07), phi, Adjoint::yes);
    solve_adjoint(y, operator_on(v), y, precise);
    return norm2(y);
  });
}

TEST_P(CDriver, HasTheForcesOfARationalFunctionAndOfTheLogDeterminant) {
  const std::vector shifts{0.01, 0.3, 2.0};
  const std::array residues{0.2, -0.7, 1.5};
  const auto rational = [&](const GaugeField<double>& v) {
    const auto m = operator_on(v);
    SpinorField<double> x(lattice, {.parity = Parity::even, .batch = 3, .flavours = phi.flavours()});
    solve_shifted(x, m, shifts, phi, precise);
    double sum = m.log_det_action(Parity::odd) / 2;
    for (int i = 0; i < 3; ++i) sum += residues[i] * inner_product(phi, x.member(i)).real();
    return sum;
  };
  const auto x = c_spinors(3);
  ok(trefoil_solve_shifted(x.get(), dirac.get(), shifts.data(), c_phi.get(), &solver, nullptr));
  const auto sum = c_spinors(1);
  for (int i = 0; i < 3; ++i)
    ok(trefoil_spinor_axpby(sum.get(), residues[i],
                            made(trefoil_spinor_destroy, trefoil_spinor_member, x.get(), i).get(), 1));
  std::array<double, 2> product{};
  double log_det = 0;
  ok(trefoil_spinor_inner_product(product.data(), c_phi.get(), sum.get()));
  ok(trefoil_log_det_action(&log_det, dirac.get(), TREFOIL_PARITY_ODD));
  EXPECT_NEAR(product[0] + log_det / 2, rational(u), 1e-11 * std::abs(product[0]));

  ok(trefoil_rational_force_from_solutions(p.get(), -0.5, dirac.get(), residues.data(), x.get()));
  ok(trefoil_log_det_force(p.get(), -0.25, dirac.get(), TREFOIL_PARITY_ODD));
  expect_force_of(rational);
}

TEST_P(CDriver, HasTheGaugeForceAlsoOnSmearedLinks) {
  trefoil_gauge_couplings couplings = trefoil_default_gauge_couplings();
  EXPECT_EQ(trefoil_gauge_force(p.get(), 1, links.get(), &couplings), TREFOIL_FAILED);
  const bool anisotropic = action.quarks.space_hop != 1;
  couplings = anisotropic ? trefoil_gauge_couplings{0, 0, {}, 2, 9, -0.2, -0.8, 0.1}
                          : trefoil_gauge_couplings{5, -0.1, {1.1, 0.8}, 0, 0, 0, 0, 0};
  const auto on_smeared = [&](const GaugeField<double>& v) {
    GaugeField<double> fat = v;
    stout_smear(fat, v, action.stout);
    ActionSum sum(lattice);
    (anisotropic ? anisotropic_gauge_term(fat, {2, 9, -0.2, -0.8, 0.1}) : gauge_term(fat, {5, -0.1, {1.1, 0.8}}))
        ->add_action(sum);
    return sum.value();
  };
  const auto fat = made(trefoil_gauge_destroy, trefoil_gauge_create, sites.get());
  const auto second = made(trefoil_gauge_destroy, trefoil_gauge_create, sites.get());
  Global values(36 * lattice.local_volume());
  const trefoil_array array = array_over(values);
  ok(trefoil_smeared_export(&array, smeared.get()));
  ok(trefoil_gauge_import(second.get(), &array));
  ok(trefoil_gauge_copy(fat.get(), second.get()));
  ok(trefoil_gauge_project(fat.get()));
  double value = 0;
  ok(trefoil_gauge_action(&value, fat.get(), &couplings));
  EXPECT_NEAR(value, on_smeared(u), 1e-12 * value);
  ok(trefoil_gauge_force(p.get(), -0.5, fat.get(), &couplings));
  ok(trefoil_smeared_pull_back(p.get(), smeared.get()));
  expect_force_of(on_smeared);

  couplings.beta = couplings.time_plaquette = 1;
  EXPECT_EQ(trefoil_gauge_action(&value, fat.get(), &couplings), TREFOIL_FAILED);
}

INSTANTIATE_TEST_SUITE_P(Actions, CDriver, testing::Range(0, 4),
                         [](const auto& one) { return driver_actions[one.param].name; });

}  // namespace
}  // namespace trefoil::test
