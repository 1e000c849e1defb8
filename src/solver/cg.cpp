#include "solver/cg.hpp"

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "field/storage.hpp"
#include "trefoil/field/linear_algebra.hpp"

namespace trefoil {

using namespace detail;

template <class Real>
SolverReport detail::solve_cg_in_place(SpinorField<Real>& x, const LinearOperator<Real>& m, const SpinorField<Real>& b,
                                       const SolverOptions& options) {
  agree(b.lattice().communicator(), [&] {
    if (!(options.tolerance > 0 && options.tolerance < 1))
      fail("tolerance {} is not between 0 and 1", options.tolerance);
    if (options.max_iterations < 1) fail("max_iterations is {}, and must be at least 1", options.max_iterations);
  });
  const auto temporary = [&] { return scratch_spinor<Real>(b.lattice(), b.parity()); };
  auto r = temporary();
  auto p = temporary();
  auto mp = temporary();
  auto ap = temporary();
  const double b2 = norm2(b);
  require_finite("the squared norm of the source", b2);
  const double goal = options.tolerance * options.tolerance * b2;
  set_zero(x);
  r = b;
  SolverReport report;
  for (double r2 = b2; r2 > goal;) {
    const double start = r2;
    p = r;
    // Far below the rounding errors the iterated residual no longer says anything about the true one.
    const double floor = std::pow(std::numeric_limits<Real>::epsilon(), 2) * start;
    while (r2 > std::max(goal, floor) && report.iterations < options.max_iterations) {
      m.apply(mp, p, Adjoint::no);
      m.apply(ap, mp, Adjoint::yes);
      const double alpha = r2 / norm2(mp);
      if (!std::isfinite(alpha))
        fail("CG broke down in iteration {} at residual {:.3e}", report.iterations + 1, std::sqrt(r2 / b2));
      axpby(alpha, p, 1, x);
      axpby(-alpha, ap, 1, r);
      const double old = std::exchange(r2, norm2(r));
      axpby(1, r, r2 / old, p);
      report = {report.iterations + 1, std::sqrt(r2 / b2)};
      if (options.progress) options.progress(report);
    }
    m.apply(mp, x, Adjoint::no);
    m.apply(r, mp, Adjoint::yes);
    axpby(1, b, -1, r);
    r2 = norm2(r);
    report.residual = std::sqrt(r2 / b2);
    if (r2 <= goal) break;
    if (report.iterations >= options.max_iterations || !(r2 < start / 2)) {
      fail("CG did not converge: it {} after {} iterations at residual {:.3e}, above the tolerance {}",
           report.iterations >= options.max_iterations ? "reached the iteration limit" : "stalled", report.iterations,
           report.residual, options.tolerance);
    }
  }
  return report;
}

template <FieldReal Real>
SolverReport solve_cg(SpinorField<Real>& x, const LinearOperator<Real>& m, const SpinorField<Real>& b,
                      const SolverOptions& options) {
  require_same_sites("solve_cg", x, b);
  auto solution = scratch_spinor<Real>(b.lattice(), b.parity());
  const SolverReport report = solve_cg_in_place(solution, m, b, options);
  x = solution;
  return report;
}

#define TREFOIL_INSTANTIATE(Real)                                                                           \
  template SolverReport detail::solve_cg_in_place(SpinorField<Real>&, const LinearOperator<Real>&,          \
                                                  const SpinorField<Real>&, const SolverOptions&);          \
  template SolverReport solve_cg(SpinorField<Real>&, const LinearOperator<Real>&, const SpinorField<Real>&, \
                                 const SolverOptions&);
TREFOIL_INSTANTIATE(double)
TREFOIL_INSTANTIATE(float)
#undef TREFOIL_INSTANTIATE

}  // namespace trefoil
