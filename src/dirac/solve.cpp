#include "trefoil/dirac/solve.hpp"

#include "dirac/kernels.hpp"
#include "solver/system.hpp"

namespace trefoil {
namespace {

using namespace detail;

template <class Real>
void check_half(std::string_view user, const CloverDirac<Real>& m, const SpinorField<Real>& half,
                const SpinorField<Real>& b) {
  require_same_lattice(user, m.state().source, b);
  require_parity(user, "b", b, Parity::both);
  require_same_sites(user, half, b.part(m.domain()));
}

/// The tolerance for the Schur form under which no member's full residual should exceed `tolerance`.
double schur_tolerance(double tolerance, const Field& source, const Field& b) {
  constexpr double margin = 0.8;  // the full residual is T_p times that of the symmetric form
  const double growth = worst_residual(squared_norms(source), squared_norms(b));
  return std::min(margin * tolerance / growth, 0.5);
}

}  // namespace

template <FieldReal Real>
void prepare_source(SpinorField<Real>& source, const CloverDirac<Real>& m, const SpinorField<Real>& b) {
  check_half("prepare_source", m, source, b);
  if (m.domain() == Parity::both) return copy(source, b);
  const bool symmetric = m.parameters().even_odd == EvenOdd::symmetric;
  const auto b_other = b.part(opposite(m.domain()));
  auto other = scratch_spinor(b, b_other.parity());
  m.apply_site_inverse(other, b_other);
  if (symmetric) m.state().invertible_site_term(m.domain());  // fails before `source` is written
  hop_step(m.state(), source, other, {Fused::nothing, m.parameters().kappa, Adjoint::no, &b});
  if (symmetric) m.apply_site_inverse(source, source);
}

template <FieldReal Real>
void reconstruct_solution(SpinorField<Real>& x, const CloverDirac<Real>& m, const SpinorField<Real>& solution,
                          const SpinorField<Real>& b) {
  check_half("reconstruct_solution", m, solution, b);
  require_same_sites("reconstruct_solution", x, b);
  if (m.domain() != Parity::both) {
    auto other = x.part(opposite(m.domain()));
    m.state().invertible_site_term(other.parity());  // fails before x is written
    hop_step(m.state(), other, solution, {Fused::nothing, m.parameters().kappa, Adjoint::no, &b});
    m.apply_site_inverse(other, other);
  }
  x.part(m.domain()) = solution;
}

template <FieldReal Real>
SolverReport solve_dirac(SpinorField<Real>& x, const CloverDirac<Real>& m, const SpinorField<Real>& b,
                         const SolverOptions& options) {
  require_same_lattice("solve_dirac", m.state().source, b);
  require_parity("solve_dirac", "b", b, Parity::both);
  require_same_sites("solve_dirac", x, b);
  if (m.domain() == Parity::both) return solve(x, m, b, options);

  const System schur = system_of(m, Equation::linear);
  const Solve through_schur = [&](Field& out, const Field& in, SolverOptions part) {
    const SpinorField<Real> whole(in.data());
    SpinorField<Real> result(out.data());
    auto source = scratch_spinor(whole, m.domain());
    auto solution = result.part(m.domain());
    prepare_source(source, m, whole);
    part.tolerance = schur_tolerance(part.tolerance, source, whole);
    const Attempt attempt = at_unit_scale(solution, source, part, by_iteration(schur));
    reconstruct_solution(result, m, solution, whole);
    return attempt;
  };
  DiracParameters parameters = m.parameters();
  parameters.even_odd = EvenOdd::none;
  CloverDirac<Real> full = m;
  full.set_parameters(parameters);
  const System system = system_of(full, Equation::linear);
  return guarded(x, b, options, on_every_slice(system, by_refinement(system, through_schur)));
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
