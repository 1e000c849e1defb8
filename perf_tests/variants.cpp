// The Schur operator, the force and multigrid for the other actions. The rows of the same names without a variant do
// that work for standard clover quarks on a periodic lattice.
#include <cmath>

#include "harness.hpp"

namespace trefoil::perf {
namespace {

struct ActionVariant {
  const char* name;
  std::function<void(DiracParameters&)> change;
  BoundaryKind boundary = BoundaryKind::periodic;
};

/// The row's links, or those with a boundary imposed.
CloverDirac<double> variant_operator(const Row& row, const ActionVariant& variant, LinkFormat format, EvenOdd form) {
  DiracParameters quarks = row.quarks(form);
  variant.change(quarks);
  if (variant.boundary == BoundaryKind::periodic) return {row.links<double>(format), quarks};
  const Lattice& whole = row.lattice();
  GaugeField<double> u(Lattice(whole.communicator(), {.extents = whole.extents(),
                                                      .ranks = whole.ranks(),
                                                      .transport = row.setup().transport,
                                                      .boundary = {variant.boundary}}),
                       {format});
  u.upload(row.setup().configuration.download());
  impose_boundary(u);
  return {u, quarks};
}

SpinorField<double> gaussian_spinor(const CloverDirac<double>& m, const SpinorOptions& options) {
  SpinorField<double> psi(m.links().lattice(), options);
  draw_gaussian(psi, 1);
  return psi;
}

void variant_schur(const Row& row, const ActionVariant& variant) {
  const CloverDirac m = variant_operator(row, variant, LinkFormat::reals12, EvenOdd::asymmetric);
  const auto in = gaussian_spinor(m, m.spinors());
  auto out = in;
  row.measure({}, [&] { m.apply(out, in); });
}

void variant_force(const Row& row, const ActionVariant& variant) {
  const CloverDirac m = variant_operator(row, variant, LinkFormat::reals18, EvenOdd::asymmetric);
  const auto x = gaussian_spinor(m, m.spinors());
  MomentumField<double> p(x.lattice());
  row.measure({}, [&] { two_flavour_force_from_solution(p, m, x); });
}

/// On these links alone: that of the cosh through a quarter and a half of the time extent.
double pion_mass(const CloverDirac<double>& m) {
  const std::vector<double> pp = measure_mesons(m, {.source = MesonSource::stochastic}).pp;
  const std::size_t quarter = pp.size() / 4;
  const std::size_t half = pp.size() / 2;
  return std::acosh((pp[half - quarter] + pp[half + quarter]) / (2 * pp[half])) / static_cast<double>(quarter);
}

/// `m` at the kappa that gives this pion mass, by the secant method. The square of the mass is nearly linear in kappa.
CloverDirac<double> with_pion_mass(const CloverDirac<double>& m, double mass) {
  DiracParameters quarks = m.parameters();
  const auto excess = [&] { return std::pow(pion_mass({m.links(), quarks}) / mass, 2) - 1; };
  double last = excess();
  double step = -0.002 * quarks.kappa;
  for (int round = 0; round < 8 && std::abs(last) > 0.04; ++round) {
    quarks.kappa += step;
    const double next = excess();
    if (std::abs(next) > 0.04) step *= 0.95 * next / (last - next);  // a little short, since lighter quarks may fail
    last = next;
  }
  return {m.links(), quarks};
}

// A boundary leaves the mass as it is, but the exponential term moves the critical kappa.
void variant_solve(const Row& row, const ActionVariant& variant) {
  CloverDirac m = variant_operator(row, variant, LinkFormat::reals12, EvenOdd::symmetric);
  const bool is_exponential = m.parameters().clover == CloverKind::exponential;
  const double standard_mass = is_exponential ? pion_mass(row.symmetric_form()) : 0;
  if (is_exponential) m = with_pion_mass(m, standard_mass);
  Multigrid multigrid(m);
  const auto b = gaussian_spinor(m, {});
  auto x = b;
  row.measure_solver({}, Per::call, [&] { return solve_dirac(x, m, b, {.multigrid = &multigrid}).iterations; });
  if (!is_exponential) return;
  row.count("kappa", m.parameters().kappa);
  row.count("pion_mass", pion_mass(m));
  row.count("standard_pion_mass", standard_mass);
}

}  // namespace

void add_variant_rows(const AddRow& add) {
  const ActionVariant exponential{"exponential",
                                  [](DiracParameters& quarks) { quarks.clover = CloverKind::exponential; }};
  const ActionVariant open{"open", [](DiracParameters& quarks) { quarks.cf = {0.98, 0.98}; }, BoundaryKind::open};
  const ActionVariant anisotropic{"anisotropic", [](DiracParameters& quarks) {
                                    quarks.space_hop = 0.7;
                                    quarks.csw_t = 0.8;
                                  }};
  const ActionVariant doublet{"doublet", [](DiracParameters& quarks) {
                                quarks.mu = 0.14;
                                quarks.epsilon = 0.15;
                              }};
  const auto add_for = [&](const std::string& work, auto* time, std::initializer_list<ActionVariant> variants) {
    for (const ActionVariant& variant : variants) {
      add(std::string(variant.name) + '/' + work, [=](const Row& row) { time(row, variant); });
    }
  };
  add_for("schur/double", variant_schur, {exponential, open, anisotropic, doublet});
  add_for("force/from_solution", variant_force, {exponential, doublet});
  add_for("multigrid/solve", variant_solve, {exponential, open});
}

}  // namespace trefoil::perf
