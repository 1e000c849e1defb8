#include "trefoil/force/pseudofermion.hpp"

#include <utility>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "force/force_sum.hpp"
#include "force/pseudofermion_action.hpp"
#include "trefoil/field/linear_algebra.hpp"
#include "trefoil/field/random.hpp"

namespace trefoil {
namespace {

using namespace detail;

template <class Real>
void check_spinor(std::string_view name, const CloverDirac<Real>& m, const SpinorField<Real>& spinor) {
  require_same_lattice("pseudofermion", m.links(), spinor);
  require_parity("pseudofermion", name, spinor, m.domain());
}

template <class Real>
void check_momentum(const MomentumField<Real>& p, const CloverDirac<Real>& m, const ForceOptions& options) {
  require_same_lattice("force", p, m.links());
  require_finite(p.lattice().communicator(), "the coefficient", options.coefficient);
}

template <class Real>
void check_ratio(const CloverDirac<Real>& light, const CloverDirac<Real>& heavy, const SpinorField<Real>& phi) {
  require_ratio(light, heavy);
  check_spinor("phi", light, phi);
}

template <class Real>
struct Solution {
  SpinorField<Real> x;
  ActionReport report;
};

/// x = (M^dagger M)^-1 source, and the action source^dagger x.
template <class Real>
Solution<Real> solve_for_action(const CloverDirac<Real>& m, const SpinorField<Real>& source, SolverOptions options) {
  options.stop = Stop::whole_lattice;
  if (options.start == Start::guess) {
    fail("to start from a guess, call solve_normal and take the force from its solution");
  }
  Solution<Real> solution{scratch_spinor(source, source.parity()), {}};
  solution.report.solver = solve_normal(solution.x, m, source, options);
  action_products(m, source, solution.x, [&](double coefficient, const auto& y, const auto& z) {
    solution.report.action += coefficient * inner_product(y, z).real();
  });
  return solution;
}

template <class Real>
Solution<Real> solve_two_flavours(const CloverDirac<Real>& m, const SpinorField<Real>& phi,
                                  const SolverOptions& options) {
  check_spinor("phi", m, phi);
  const LogDetTerm term = eliminated_determinant(m.parameters(), 1);
  const double log_det = term.coefficient != 0 ? m.log_det_action(term.parity) : 0;
  Solution<Real> solution = solve_for_action(m, phi, options);
  solution.report.action += log_det;
  return solution;
}

template <class Real>
Solution<Real> solve_ratio(const CloverDirac<Real>& light, const CloverDirac<Real>& heavy, const SpinorField<Real>& phi,
                           const SolverOptions& options) {
  check_ratio(light, heavy, phi);
  return solve_for_action(light, action_source(&heavy, phi), options);
}

}  // namespace

template <FieldReal Real>
void draw_pseudofermion(SpinorField<Real>& phi, const CloverDirac<Real>& m, std::uint64_t seed) {
  check_spinor("phi", m, phi);
  auto eta = scratch_spinor(phi, phi.parity());
  draw_gaussian(eta, seed);
  m.apply(phi, eta, Adjoint::yes);
}

template <FieldReal Real>
ActionReport two_flavour_action(const CloverDirac<Real>& m, const SpinorField<Real>& phi,
                                const SolverOptions& options) {
  return solve_two_flavours(m, phi, options).report;
}

template <FieldReal Real>
ActionReport two_flavour_force(MomentumField<Real>& p, const CloverDirac<Real>& m, const SpinorField<Real>& phi,
                               const ForceOptions& options) {
  check_momentum(p, m, options);
  const Solution<Real> solution = solve_two_flavours(m, phi, options.solver);
  two_flavour_force_from_solution(p, m, solution.x, options);
  return solution.report;
}

template <FieldReal Real>
void two_flavour_force_from_solution(MomentumField<Real>& p, const CloverDirac<Real>& m, const SpinorField<Real>& x,
                                     const ForceOptions& options) {
  check_momentum(p, m, options);
  check_spinor("the solution", m, x);
  ForceSum<Real> sum(m);
  sum.add_pseudofermion(options.coefficient, m, x);
  sum.add_log_det(m, eliminated_determinant(m.parameters(), options.coefficient));
  sum.apply(p, options.update);
}

template <FieldReal Real>
ActionReport ratio_action(const CloverDirac<Real>& light, const CloverDirac<Real>& heavy, const SpinorField<Real>& phi,
                          const SolverOptions& options) {
  return solve_ratio(light, heavy, phi, options).report;
}

template <FieldReal Real>
ActionReport ratio_force(MomentumField<Real>& p, const CloverDirac<Real>& light, const CloverDirac<Real>& heavy,
                         const SpinorField<Real>& phi, const ForceOptions& options) {
  check_momentum(p, light, options);
  const Solution<Real> solution = solve_ratio(light, heavy, phi, options.solver);
  ratio_force_from_solution(p, light, heavy, phi, solution.x, options);
  return solution.report;
}

template <FieldReal Real>
void ratio_force_from_solution(MomentumField<Real>& p, const CloverDirac<Real>& light, const CloverDirac<Real>& heavy,
                               const SpinorField<Real>& phi, const SpinorField<Real>& x, const ForceOptions& options) {
  check_momentum(p, light, options);
  check_ratio(light, heavy, phi);
  require_same_sites("ratio", phi, x);
  std::optional<ForceSum<Real>> sum(light);
  const VectorPair<Real> pair = source_pair(phi, x);
  sum->add_bilinear(options.coefficient * pair.coefficient, heavy, *pair.y, *pair.x);
  Update update = options.update;
  if (light.parameters().even_odd == EvenOdd::symmetric) {  // two passes, which hold four temporaries rather than eight
    light.state().invertible_site_term(Parity::both);       // fails before P is written
    sum->apply(p, std::exchange(update, Update::add));
    sum.emplace(light);
  }
  sum->add_pseudofermion(options.coefficient, light, x);
  sum->apply(p, update);
}

#define TREFOIL_INSTANTIATE(Real)                                                                                     \
  template void draw_pseudofermion(SpinorField<Real>&, const CloverDirac<Real>&, std::uint64_t);                      \
  template ActionReport two_flavour_action(const CloverDirac<Real>&, const SpinorField<Real>&, const SolverOptions&); \
  template ActionReport two_flavour_force(MomentumField<Real>&, const CloverDirac<Real>&, const SpinorField<Real>&,   \
                                          const ForceOptions&);                                                       \
  template void two_flavour_force_from_solution(MomentumField<Real>&, const CloverDirac<Real>&,                       \
                                                const SpinorField<Real>&, const ForceOptions&);                       \
  template ActionReport ratio_action(const CloverDirac<Real>&, const CloverDirac<Real>&, const SpinorField<Real>&,    \
                                     const SolverOptions&);                                                           \
  template ActionReport ratio_force(MomentumField<Real>&, const CloverDirac<Real>&, const CloverDirac<Real>&,         \
                                    const SpinorField<Real>&, const ForceOptions&);                                   \
  template void ratio_force_from_solution(MomentumField<Real>&, const CloverDirac<Real>&, const CloverDirac<Real>&,   \
                                          const SpinorField<Real>&, const SpinorField<Real>&, const ForceOptions&);
TREFOIL_INSTANTIATE(double)
TREFOIL_INSTANTIATE(float)
#undef TREFOIL_INSTANTIATE

}  // namespace trefoil
