// Whole solves of a Gaussian source to 1e-10 through the symmetric Schur form, in double with 16 bits inside.
#include "harness.hpp"

namespace trefoil::perf {
namespace {

/// Two Schur operators, and passes over vectors.
Cost iteration_cost(int vector_passes) { return {2 * schur_flops, 2 * schur_bytes<Fixed16>(1) + vector_passes * 26.0}; }

void cg_iteration(const Row& row) {
  const auto m = row.symmetric_form();
  const auto b = row.spinor<double>(m.domain(), 1);
  auto x = b;
  const SolverOptions options{.max_iterations = 100000, .inner = InnerPrecision::fixed16};
  row.measure_solver(iteration_cost(12), Per::iteration, [&] { return solve_normal(x, m, b, options).iterations; });
}

void bicgstab_solve(const Row& row) {
  const auto m = row.symmetric_form();
  const auto b = row.spinor<double>(Parity::both, 1);
  auto x = b;
  const SolverOptions options{.method = Method::bicgstab, .inner = InnerPrecision::fixed16};
  row.measure_solver(iteration_cost(18), Per::call, [&] { return solve_dirac(x, m, b, options).iterations; });
}

}  // namespace

void add_solver_rows(const AddRow& add) {
  add("cg_iteration", cg_iteration);
  add("bicgstab_solve", bicgstab_solve);
}

}  // namespace trefoil::perf
