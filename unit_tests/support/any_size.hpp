// Checks that the default tests make on small lattices, and full_size/ on larger ones. Each is defined in the file
// named above it.
#pragma once

#include "support/support.hpp"

namespace trefoil::test {

// solver/solver_test.cpp

/// Each Krylov method with each inner precision. A multigrid is one more method.
std::vector<SolverOptions> all_solvers(Multigrid* multigrid = nullptr);
std::string name_of(const SolverOptions& options);
/// The residuals that `solve_dirac` and `solve_shifted` report are those that a PlainDirac finds, and at most 1e-10.
void expect_true_residuals(const CloverDirac<double>& m, const SpinorField<double>& b,
                           const std::vector<SolverOptions>& solvers);
void expect_true_shifted_residuals(const GaugeField<double>& u, const DiracParameters& quarks);
/// On unit links, in every even-odd variant: a constant source, a zero one, and one that holds a NaN.
void expect_trivial_sources(const Lattice& lattice, const std::vector<SolverOptions>& solvers);

// multigrid/quenched_test.cpp

/// Two coarse levels equal the products with their transfers, which are orthonormal.
template <class Real>
void expect_galerkin(const GaugeField<double>& u, double mu);
void expect_three_levels_solve(const GaugeField<double>& u);

// multigrid/solver_test.cpp

/// Over 20 cycles of set-up, solve and destruction.
void expect_flat_memory_over_setups(const CloverDirac<double>& m, const MultigridOptions& options);

// hmc/terms_test.cpp

void expect_one_determinant(const Lattice& lattice);
void expect_independent_terms(const Lattice& lattice);

// hmc/trajectory_test.cpp

/// Halving the step divides delta H by 4, or by 16 at fourth order.
void expect_integrator_orders(const Lattice& lattice);
void expect_reversible_integrators(const Lattice& lattice);

}  // namespace trefoil::test
