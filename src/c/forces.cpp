#include "handles.hpp"

using namespace trefoil;
using namespace trefoil::c;

namespace {

TermPtr term_from(const GaugeField<double>& u, const trefoil_gauge_couplings& g) {
  const GaugeCouplings couplings{g.beta, g.c1, {or_one(g.cg[0]), or_one(g.cg[1])}};
  const bool has_weights = g.space_plaquette != 0 || g.time_plaquette != 0 || g.space_rectangle != 0 ||
                           g.wide_rectangle != 0 || g.tall_rectangle != 0;
  if (!has_weights && g.beta == 0) throw Error("the gauge couplings have neither a beta nor weights");
  if (!has_weights) return gauge_term(u, couplings);
  if (g.beta != 0 || g.c1 != 0 || couplings.cg != GaugeCouplings{}.cg)
    throw Error("the gauge couplings have weights, which stand in place of beta, c1 and cg");
  return anisotropic_gauge_term(
      u, {g.space_plaquette, g.time_plaquette, g.space_rectangle, g.wide_rectangle, g.tall_rectangle});
}

/// `add` adds a force on the operator's links to the momentum that it is given.
template <class Add>
trefoil_status with_chain_rule(trefoil_momentum* p, const trefoil_operator* m, const Add& add) {
  return guarded([&] {
    if (!given(m)->smeared) return add(of(p));
    if (!m->force) m->force.emplace(of(m).links().lattice());
    set_zero(*m->force);
    add(*m->force);
    m->smeared->pull_back(*m->force);
    axpby(of(p), 1, *m->force, 1);
  });
}

trefoil_report report_from(const ActionReport& done) {
  return {done.solver.iterations, done.solver.residual, done.action};
}

}  // namespace

trefoil_gauge_couplings trefoil_default_gauge_couplings() {
  trefoil_gauge_couplings couplings{};
  couplings.cg[0] = couplings.cg[1] = 1;
  return couplings;
}
trefoil_status trefoil_gauge_action(double* action, const trefoil_gauge* u, const trefoil_gauge_couplings* couplings) {
  return guarded([&] {
    ActionSum sum(of(u).lattice());
    term_from(of(u), *given(couplings))->add_action(sum);
    *given(action) = sum.value();
  });
}
trefoil_status trefoil_gauge_force(trefoil_momentum* p, double coefficient, const trefoil_gauge* u,
                                   const trefoil_gauge_couplings* couplings) {
  return guarded([&] {
    ForceAccumulator force(of(p));
    force.add(*term_from(of(u), *given(couplings)), coefficient);
    force.finish();
  });
}

trefoil_status trefoil_draw_pseudofermion(trefoil_spinor* phi, const trefoil_operator* m, uint64_t seed) {
  return guarded([&] { draw_pseudofermion(of(phi), of(m), seed); });
}
trefoil_status trefoil_two_flavour_action(trefoil_report* report, const trefoil_operator* m, const trefoil_spinor* phi,
                                          const trefoil_solver_options* solver) {
  return guarded([&] { *given(report) = report_from(two_flavour_action(of(m), of(phi), options_from(solver))); });
}
trefoil_status trefoil_two_flavour_force(trefoil_momentum* p, double coefficient, const trefoil_operator* m,
                                         const trefoil_spinor* phi, const trefoil_solver_options* solver,
                                         trefoil_report* report) {
  return with_chain_rule(p, m, [&](auto& force) {
    const ActionReport done =
        two_flavour_force(force, of(m), of(phi), {coefficient, Update::add, options_from(solver)});
    if (report != nullptr) *report = report_from(done);
  });
}
trefoil_status trefoil_two_flavour_force_from_solution(trefoil_momentum* p, double coefficient,
                                                       const trefoil_operator* m, const trefoil_spinor* x) {
  return with_chain_rule(p, m,
                         [&](auto& force) { two_flavour_force_from_solution(force, of(m), of(x), {coefficient}); });
}
trefoil_status trefoil_ratio_force_from_solution(trefoil_momentum* p, double coefficient, const trefoil_operator* light,
                                                 const trefoil_operator* heavy, const trefoil_spinor* phi,
                                                 const trefoil_spinor* x) {
  return with_chain_rule(p, light, [&](auto& force) {
    ratio_force_from_solution(force, of(light), of(heavy), of(phi), of(x), {coefficient});
  });
}
trefoil_status trefoil_rational_force_from_solutions(trefoil_momentum* p, double coefficient, const trefoil_operator* m,
                                                     const double* residues, const trefoil_spinor* x) {
  return with_chain_rule(p, m, [&](auto& force) {
    const std::vector<double> all(given(residues), residues + of(x).batch());
    rational_force_from_solutions(force, of(m), all, of(x), {coefficient});
  });
}

trefoil_status trefoil_log_det_action(double* action, const trefoil_operator* m, int parity) {
  return guarded([&] { *given(action) = of(m).log_det_action(parity_from(parity)); });
}
trefoil_status trefoil_log_det_force(trefoil_momentum* p, double coefficient, const trefoil_operator* m, int parity) {
  return with_chain_rule(p, m, [&](auto& force) { add_log_det_force(force, coefficient, of(m), parity_from(parity)); });
}
