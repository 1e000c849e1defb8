#include "trefoil/solver/solve.hpp"

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "solver/multi_shift.hpp"

namespace trefoil {
namespace {

using namespace detail;

/// M^dagger y = b, then M x = y.
Solve by_two_solves(const System& normal) {
  return [normal](Field& x, const Field& b, SolverOptions options) {
    // What is left is the first residual plus M^dagger times the second, which is relative to |y|, not |b|.
    const double tolerance = options.tolerance;
    System system = normal;
    Field y = scratch_like(b);
    system.equation = Equation::adjoint;
    options.tolerance = tolerance / 2;
    const Attempt first = iterate(y, system, b, options);
    system.equation = Equation::linear;
    options.tolerance = tolerance / 10;
    Attempt both = at_unit_scale(x, y, for_part(options, first.iterations), by_iteration(system));
    both.iterations += first.iterations;
    return both;
  };
}

}  // namespace

SolverReport detail::solve_system(Field& x, const System& system, const Field& b, const SolverOptions& options) {
  const bool is_cg = options.method == Method::cg && options.multigrid == nullptr;
  const Solve solve = system.equation != Equation::normal || is_cg ? by_iteration(system)
                                                                   : by_refinement(system, by_two_solves(system));
  return guarded(x, b, options, on_every_slice(system, solve));
}

template <FieldReal Real>
SolverReport solve(SpinorField<Real>& x, const LinearOperator<Real>& m, const SpinorField<Real>& b,
                   const SolverOptions& options) {
  require_same_sites("solve", x, b);
  return solve_system(x, {operator_of(m, b), Equation::linear}, b, options);
}

template <FieldReal Real>
SolverReport solve_adjoint(SpinorField<Real>& x, const LinearOperator<Real>& m, const SpinorField<Real>& b,
                           const SolverOptions& options) {
  require_same_sites("solve_adjoint", x, b);
  return solve_system(x, {operator_of(m, b), Equation::adjoint}, b, options);
}

template <FieldReal Real>
SolverReport solve_normal(SpinorField<Real>& x, const LinearOperator<Real>& m, const SpinorField<Real>& b,
                          const SolverOptions& options) {
  require_same_sites("solve_normal", x, b);
  return solve_system(x, {operator_of(m, b), Equation::normal}, b, options);
}

template <FieldReal Real>
SolverReport solve_shifted(SpinorField<Real>& x, const LinearOperator<Real>& m, const std::vector<double>& shifts,
                           const SpinorField<Real>& b, const SolverOptions& options) {
  agree(b.lattice().communicator(), [&] {
    if (b.batch() != 1 || x.batch() != static_cast<int>(shifts.size())) {
      fail("solve_shifted: it needs one source and a solution for each of the {} shifts, but has {} and {}",
           shifts.size(), b.batch(), x.batch());
    }
    require_same_sites("solve_shifted", x.member(0), b);
    for (const double shift : shifts) {
      if (!(shift >= 0 && std::isfinite(shift))) fail("solve_shifted: the shift {} is negative or not finite", shift);
    }
    if (options.method != Method::cg || options.multigrid != nullptr) fail("solve_shifted: only CG takes shifts");
  });
  return solve_shifts(x, operator_of(m, b), shifts, b, options);
}

#define TREFOIL_INSTANTIATE(Real)                                                                                  \
  template SolverReport solve(SpinorField<Real>&, const LinearOperator<Real>&, const SpinorField<Real>&,           \
                              const SolverOptions&);                                                               \
  template SolverReport solve_adjoint(SpinorField<Real>&, const LinearOperator<Real>&, const SpinorField<Real>&,   \
                                      const SolverOptions&);                                                       \
  template SolverReport solve_normal(SpinorField<Real>&, const LinearOperator<Real>&, const SpinorField<Real>&,    \
                                     const SolverOptions&);                                                        \
  template SolverReport solve_shifted(SpinorField<Real>&, const LinearOperator<Real>&, const std::vector<double>&, \
                                      const SpinorField<Real>&, const SolverOptions&);
TREFOIL_INSTANTIATE(double)
TREFOIL_INSTANTIATE(float)
#undef TREFOIL_INSTANTIATE

}  // namespace trefoil
