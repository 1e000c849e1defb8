// Operators, and their solves.
#include <algorithm>
#include <array>

#include "handles.hpp"

using namespace trefoil;
using namespace trefoil::c;

namespace {

DiracParameters parameters_from(const trefoil_quarks& q) {
  if (q.theta[3] == 0 && q.theta_is_given == 0) {
    throw Error(
        "theta[3] is 0, as if it had been left out. Start from trefoil_default_quarks(), which is antiperiodic in "
        "time, or set theta_is_given to get periodic quarks");
  }
  if (q.epsilon != 0 && q.doublet == 0) throw Error("epsilon is the splitting of a doublet, but `doublet` is not set");
  return {.kappa = q.kappa,
          .csw = q.csw,
          .mu = q.mu,
          .theta = std::to_array(q.theta),
          .even_odd = chosen("even_odd", q.even_odd, {EvenOdd::none, EvenOdd::asymmetric, EvenOdd::symmetric}),
          .parity = parity_from(q.parity),
          .link_check = q.any_links != 0 ? LinkCheck::none : LinkCheck::su3,
          .schur_mu = q.schur_mu,
          .clover = q.exponential != 0 ? CloverKind::exponential : CloverKind::standard,
          .epsilon = q.doublet != 0 ? std::optional(q.epsilon) : std::nullopt,
          .space_hop = or_one(q.space_hop),
          .csw_t = q.csw_t != 0 || q.csw_t_is_given != 0 ? std::optional(q.csw_t) : std::nullopt,
          .cf = {or_one(q.cf[0]), or_one(q.cf[1])}};
}

MultigridOptions levels_from(const trefoil_multigrid_options* levels) {
  MultigridOptions options;
  if (levels == nullptr) return options;
  for (int k = 0; k < 3 && four(levels->blocks[k]) != Coordinates{}; ++k)
    options.blocks.push_back(four(levels->blocks[k]));
  for (int k = 0; k < 3 && levels->vectors[k] != 0; ++k) options.vectors.push_back(levels->vectors[k]);
  return options;
}

template <class Solve>
trefoil_status solved(trefoil_report* report, const Solve& solve) {
  return guarded([&] {
    const SolverReport done = solve();
    if (report != nullptr) *report = {done.iterations, done.residual, 0};
  });
}

}  // namespace

SolverOptions c::options_from(const trefoil_solver_options* solver) {
  SolverOptions options;
  if (solver == nullptr) return options;
  if (solver->tolerance != 0) options.tolerance = solver->tolerance;
  if (solver->max_iterations != 0) options.max_iterations = solver->max_iterations;
  options.method = chosen("the method", solver->method, {Method::cg, Method::bicgstab, Method::gcr});
  if (solver->multigrid != nullptr) options.multigrid = &solver->multigrid->object;
  if (solver->stop_on_whole_lattice != 0) options.stop = Stop::whole_lattice;
  return options;
}

trefoil_quarks trefoil_default_quarks() {
  const DiracParameters defaults;
  trefoil_quarks quarks{};
  quarks.kappa = defaults.kappa;
  std::copy(defaults.theta.begin(), defaults.theta.end(), quarks.theta);
  quarks.theta_is_given = 1;
  quarks.space_hop = defaults.space_hop;
  std::copy(defaults.cf.begin(), defaults.cf.end(), quarks.cf);
  return quarks;
}
trefoil_status trefoil_operator_create(trefoil_operator** m, const trefoil_gauge* u, const trefoil_quarks* quarks) {
  return create(m, [&] { return CloverDirac<double>(of(u), parameters_from(*given(quarks))); });
}
trefoil_status trefoil_operator_create_smeared(trefoil_operator** m, const trefoil_smeared* smeared,
                                               const trefoil_quarks* quarks) {
  return guarded([&] {
    trefoil_operator*& result = *given(m);
    result = new trefoil_operator{{of(smeared).smeared(), parameters_from(*given(quarks))}, of(smeared)};
  });
}
trefoil_status trefoil_operator_apply(trefoil_spinor* out, const trefoil_operator* m, const trefoil_spinor* in,
                                      int adjoint) {
  return guarded([&] { of(m).apply(of(out), of(in), adjoint != 0 ? Adjoint::yes : Adjoint::no); });
}
void trefoil_operator_destroy(trefoil_operator* m) { delete m; }

trefoil_multigrid_options trefoil_default_multigrid_options() { return {}; }
trefoil_status trefoil_multigrid_create(trefoil_multigrid** multigrid, const trefoil_operator* m,
                                        const trefoil_multigrid_options* options) {
  return create(multigrid, [&] { return Multigrid(of(m), levels_from(options)); });
}
void trefoil_multigrid_destroy(trefoil_multigrid* multigrid) { delete multigrid; }

trefoil_solver_options trefoil_default_solver_options() {
  return {SolverOptions{}.tolerance, SolverOptions{}.max_iterations, TREFOIL_METHOD_CG, nullptr, 0};
}
trefoil_status trefoil_solve_dirac(trefoil_spinor* x, const trefoil_operator* m, const trefoil_spinor* b,
                                   const trefoil_solver_options* solver, trefoil_report* report) {
  return solved(report, [&] { return solve_dirac(of(x), of(m), of(b), options_from(solver)); });
}
trefoil_status trefoil_solve(trefoil_spinor* x, const trefoil_operator* m, const trefoil_spinor* b,
                             const trefoil_solver_options* solver, trefoil_report* report) {
  return solved(report, [&] { return solve(of(x), of(m), of(b), options_from(solver)); });
}
trefoil_status trefoil_solve_adjoint(trefoil_spinor* x, const trefoil_operator* m, const trefoil_spinor* b,
                                     const trefoil_solver_options* solver, trefoil_report* report) {
  return solved(report, [&] { return solve_adjoint(of(x), of(m), of(b), options_from(solver)); });
}
trefoil_status trefoil_solve_normal(trefoil_spinor* x, const trefoil_operator* m, const trefoil_spinor* b,
                                    const trefoil_solver_options* solver, trefoil_report* report) {
  return solved(report, [&] { return solve_normal(of(x), of(m), of(b), options_from(solver)); });
}
trefoil_status trefoil_solve_shifted(trefoil_spinor* x, const trefoil_operator* m, const double* shifts,
                                     const trefoil_spinor* b, const trefoil_solver_options* solver,
                                     trefoil_report* report) {
  return solved(report, [&] {
    const std::vector<double> all(given(shifts), shifts + of(x).batch());
    return solve_shifted(of(x), of(m), all, of(b), options_from(solver));
  });
}
