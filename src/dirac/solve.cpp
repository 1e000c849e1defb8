#include "trefoil/dirac/solve.hpp"

#include "dirac/dirac.hpp"
#include "field/time_slices.hpp"
#include "solver/system.hpp"

namespace trefoil {
namespace {

using namespace detail;

void check_half(std::string_view user, Dirac& m, const Field& half, const Field& b) {
  require_same_lattice(user, m.source, b);
  require_parity(user, "b", b, Parity::both);
  require_same_sites(user, half, part_of(b, m.schur().domain()));
}

/// The tolerance for the Schur form under which no member's full residual should exceed `tolerance`.
double schur_tolerance(double tolerance, const Field& source, const Field& b) {
  constexpr double margin = 0.8;  // the full residual is T_p times that of the symmetric form
  const double growth = worst_residual(squared_norms(source), squared_norms(b));
  return std::min(margin * tolerance / growth, 0.5);
}

SolverReport solve_through_schur(Field& x, Dirac& m, const OperatorPtr& iterated, const Field& b,
                                 const SolverOptions& options) {
  const Call call(b.lattice());
  const Schur schur = m.schur();
  const Solve through_schur = [&](Field& out, const Field& in, SolverOptions part) {
    Field source = scratch_on(in, schur.domain());
    Field solution = part_of(out, schur.domain());
    schur.prepare_source(source, in);
    part.tolerance = schur_tolerance(part.tolerance, source, in);
    const Attempt attempt = at_unit_scale(solution, source, part, by_iteration({iterated}));
    schur.reconstruct_solution(out, solution, in);
    return attempt;
  };
  DiracParameters full = m.parameters;
  full.even_odd = EvenOdd::none;
  const System system{std::make_shared<Dirac>(m.source, m.precision(), full)};
  return guarded(x, b, options, on_every_slice(system, by_refinement(system, through_schur)));
}

}  // namespace

template <FieldReal Real>
void prepare_source(SpinorField<Real>& source, const CloverDirac<Real>& m, const SpinorField<Real>& b) {
  check_half("prepare_source", m.state(), source, b);
  const Call call(b.lattice());
  m.state().schur().prepare_source(source, b);
  confine_quarks(source);
}

template <FieldReal Real>
void reconstruct_solution(SpinorField<Real>& x, const CloverDirac<Real>& m, const SpinorField<Real>& solution,
                          const SpinorField<Real>& b) {
  check_half("reconstruct_solution", m.state(), solution, b);
  require_same_sites("reconstruct_solution", x, b);
  const Call call(b.lattice());
  m.state().schur().reconstruct_solution(x, solution, b);
  confine_quarks(x);
}

template <FieldReal Real>
SolverReport solve_dirac(SpinorField<Real>& x, const CloverDirac<Real>& m, const SpinorField<Real>& b,
                         const SolverOptions& options) {
  require_same_lattice("solve_dirac", m.state().source, b);
  require_parity("solve_dirac", "b", b, Parity::both);
  require_same_sites("solve_dirac", x, b);
  if (m.domain() == Parity::both) return solve(x, m, b, options);
  return solve_through_schur(x, m.state(), operator_of(m, part_of(b, m.domain())), b, options);
}

#define TREFOIL_INSTANTIATE(Real)                                                                            \
  template void prepare_source(SpinorField<Real>&, const CloverDirac<Real>&, const SpinorField<Real>&);      \
  template void reconstruct_solution(SpinorField<Real>&, const CloverDirac<Real>&, const SpinorField<Real>&, \
                                     const SpinorField<Real>&);                                              \
  template SolverReport solve_dirac(SpinorField<Real>&, const CloverDirac<Real>&, const SpinorField<Real>&,  \
                                    const SolverOptions&);
TREFOIL_INSTANTIATE(double)
TREFOIL_INSTANTIATE(float)
#undef TREFOIL_INSTANTIATE

}  // namespace trefoil
