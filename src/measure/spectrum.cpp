#include "trefoil/measure/spectrum.hpp"

#include "measure/automatic_solver.hpp"
#include "solver/eigenpairs.hpp"

namespace trefoil {

Eigenpairs measure_spectrum(const CloverDirac<double>& m, const EigenOptions& options) {
  using namespace detail;
  // Davidson's method finds one pair after the other, and Lanczos all at once.
  constexpr int most_for_davidson = 4;
  constexpr int solves_for_a_pair = 60;
  SpinorField<double> x(m.links().lattice(), m.spinors());
  check_eigen_options(x, options);
  AutomaticSolver solver(m, {.tolerance = 1e-4, .stop = Stop::whole_lattice}, options.count <= most_for_davidson,
                         solves_for_a_pair);
  Multigrid* multigrid = solver.multigrid_if_slow([&](const SolverOptions& tried) {
    draw_vectors(x, options.seed);
    return solve_normal(x, m, x, tried);
  });
  return eigenpairs_of(operator_of(m, x), x, options, multigrid);
}

}  // namespace trefoil
