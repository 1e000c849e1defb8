// `trefoil check`: identities that hold for any links, so that they need no reference values.
#include <algorithm>

#include "commands.hpp"
#include "gauge_transformation.hpp"
#include "links.hpp"
#include "solver.hpp"
#include "trefoil/trefoil.hpp"

namespace trefoil::cli {
namespace {

using Spinor = SpinorField<double>;

/// The larger error, or a NaN if either is one.
double worse(double a, double b) { return a >= b || std::isnan(a) ? a : b; }

template <class Vector>
double distance(Vector a, const Vector& b) {
  axpby(a, -1, b, 1);
  return std::sqrt(norm2(a) / norm2(b));
}

template <class Vector>
Vector gaussian(Vector v, std::uint64_t seed) {
  draw_gaussian(v, seed);
  return v;
}

template <class Operator, class Vector>
Vector applied(const Operator& m, const Vector& in, Adjoint adjoint = Adjoint::no) {
  Vector out = in;
  m.apply(out, in, adjoint);
  return out;
}

Spinor gamma5(Spinor psi) {
  std::vector<std::complex<double>> values = psi.download();
  for (std::size_t k = 0; k < values.size(); ++k) values[k] *= k % 12 < 6 ? 1 : -1;
  psi.upload(values);
  return psi;
}

DiracParameters full_operator(DiracParameters quarks) {
  quarks.even_odd = EvenOdd::none;
  quarks.schur_mu = 0;
  return quarks;
}

/// a^dagger M(mu) b = (gamma5 M(-mu) gamma5 a)^dagger b, and the adjoint of the chosen form is its adjoint.
Check check_hermiticity(const CloverDirac<double>& m, std::uint64_t seed) {
  const auto error = [&](const CloverDirac<double>& a, const auto& adjoint) {
    const Spinor x = gaussian(Spinor(m.links().lattice(), a.spinors()), seed);
    const Spinor ax = applied(a, x);
    return std::abs(inner_product(adjoint(ax), x) / norm2(ax) - 1.0);
  };
  DiracParameters quarks = full_operator(m.parameters());
  const CloverDirac full(m.links(), quarks);
  quarks.mu = -quarks.mu;
  const CloverDirac mirrored(m.links(), quarks);
  return {worse(error(full, [&](const Spinor& y) { return gamma5(applied(mirrored, gamma5(y))); }),
                error(m, [&](const Spinor& y) { return applied(m, y, Adjoint::yes); })),
          1e-11};
}

/// Of the operator, and of the force from a given solution.
Check check_covariance(const CloverDirac<double>& m, const Spinor& x) {
  const CloverDirac moved(transformed(m.links()), m.parameters());
  const Spinor moved_x = transformed(x);
  MomentumField<double> force(x.lattice());
  two_flavour_force_from_solution(force, m, x);
  const double size = norm2(force);
  force = transformed(force);
  two_flavour_force_from_solution(force, moved, moved_x, {.coefficient = -1});
  return {worse(distance(applied(moved, moved_x), transformed(applied(m, x))),
                norm2(force) == 0 ? 0 : std::sqrt(norm2(force) / size)),
          1e-9};
}

/// The copy of the operator that solvers iterate with.
template <class Stored>
Check check_precision(const CloverDirac<double>& m, const LinearOperator<Stored>& lower, const Spinor& x) {
  SpinorField<Stored> rounded(x.lattice(), m.spinors());
  copy(rounded, x);
  Spinor result = x;
  copy(result, applied(lower, rounded));
  return {distance(result, applied(m, x)), std::is_same_v<Stored, float> ? 1e-4 : 1e-2};
}

/// The coarse operators of `levels` below `m` and their adjoints, against P^dagger M P. `like` makes a batch for `m`.
template <class Operator, class Sites, class Like>
double galerkin_error(const Operator& m, const Sites& sites, const Like& like, std::span<const MultigridLevel> levels,
                      std::uint64_t seed) {
  if (levels.empty()) return 0;
  const CoarseLattice blocks(sites, levels[0].block);
  const int colours = levels[0].vectors;
  const Transfer p(blocks, gaussian(like(colours), seed));
  CoarseOperator<float> coarse(blocks, colours);
  coarsen(coarse, m, p);
  const CoarseField<float> x = gaussian(CoarseField<float>(blocks, {colours}), seed);
  auto fine = like(1);
  p.to_fine(fine, x);
  CoarseField<float> expected = x;
  double error = 0;
  for (const Adjoint adjoint : {Adjoint::no, Adjoint::yes}) {
    p.to_coarse(expected, applied(m, fine, adjoint));
    error = worse(error, distance(applied(coarse, x, adjoint), expected));
  }
  const std::function<CoarseField<float>(int)> coarse_like = [&](int batch) {
    return CoarseField<float>(blocks, {colours, batch});
  };
  return worse(error, galerkin_error(coarse, blocks, coarse_like, levels.subspan(1), seed));
}

Check check_coarsening(const CloverDirac<double>& m, const Arguments& arguments) {
  const Lattice& lattice = m.links().lattice();
  const CloverDirac<float> single(m.links(), full_operator(m.parameters()));
  const auto like = [&](int batch) { return SpinorField<float>(lattice, {.batch = batch}); };
  return {galerkin_error(single, lattice, like, plan_multigrid(lattice, arguments.multigrid).levels, arguments.seed),
          1e-5};
}

/// The largest change of a link after a short trajectory and its reverse.
Check check_reversibility(const LoadedOperator& loaded, const SolverOptions& solver, std::uint64_t seed) {
  GaugeField<double> u = loaded.links.thin();
  const TermPtr quarks = two_flavour_term(SmearedLinks(u, loaded.stout), loaded.m.parameters(),
                                          {solver.tolerance, solver.tolerance, solver});
  Hmc hmc(u, {{Integrator::leapfrog, 2, {quarks}}, {Integrator::omelyan, 2, {gauge_term(u, 6)}}}, {0.05, seed});
  return {hmc.check_reversibility(1).links, std::max(10 * solver.tolerance, 1e-11)};
}

}  // namespace

Report run_check(const Communicator& comm, const Arguments& arguments) {
  const LoadedOperator quarks = load_operator(comm, arguments);
  const CloverDirac<double>& m = quarks.m;
  const Lattice& lattice = m.links().lattice();
  const Spinor x = gaussian(Spinor(lattice, m.spinors()), arguments.seed);
  Solver solver(m, arguments);
  std::vector<Check> checks;
  const auto run = [&](const std::string& name, const std::function<Check()>& check) {
    try {
      checks.push_back(check());
    } catch (const Error& error) {  // the others may still tell where the fault lies
      checks.push_back({.error = NAN, .limit = NAN, .obstacle = error.what()});
    }
    checks.back().name = name;
    lattice.release_scratch();
  };
  run("gamma5_hermiticity", [&] { return check_hermiticity(m, arguments.seed); });
  run("gauge_covariance", [&] { return check_covariance(m, x); });
  if (const auto* lower = m.in_single()) run("single_precision", [&] { return check_precision(m, *lower, x); });
  if (const auto* lower = m.in_fixed16()) run("16bit_precision", [&] { return check_precision(m, *lower, x); });
  run("force", [&] {
    MomentumField<double> force(lattice);
    two_flavour_force(force, m, x, {.solver = solver.options("force")});
    quarks.links.pull_back(force);
    return check_force(quarks, x, force, solver.options("force"));
  });
  if (!m.parameters().epsilon) run("coarse_operator", [&] { return check_coarsening(m, arguments); });
  run("reversibility", [&] { return check_reversibility(quarks, solver.options("reversibility"), arguments.seed); });
  return {{"backend", backend_name()},
          {"extents", lattice.extents()},
          {"ranks", lattice.ranks()},
          {"transport", transport_name(lattice.transport())},
          {"plaquette", plaquette(quarks.links.thin())},
          {"checks", checks}};
}

}  // namespace trefoil::cli
