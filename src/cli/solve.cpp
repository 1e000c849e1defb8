#include <fmt/core.h>

#include <algorithm>

#include "commands.hpp"
#include "links.hpp"
#include "outputs.hpp"
#include "solver.hpp"
#include "trefoil/trefoil.hpp"

namespace trefoil::cli {
namespace {

constexpr int batch = 4;  // sources solved together: they share the links, at a third of the memory of all 12
/// The loosest that keeps every slice of the pion right to 1e-6, with room for the condition number of light quarks.
constexpr double pion_tolerance = 1e-10;

Report solve_point(const CloverDirac<double>& m, const Coordinates& point, const Arguments& arguments) {
  const Lattice& lattice = m.links().lattice();
  const int flavours = m.parameters().flavours();
  SpinorField<double> b(lattice, {.batch = batch, .flavours = flavours});
  set_point_source(b, point);  // refuses a wrong point before any set-up
  Solver solver(m, arguments);
  SpinorField<double> x(lattice, {.batch = batch, .flavours = flavours});
  const int slices = lattice.extents()[3];
  std::vector<double> pion(slices);
  SolverReport worst;
  for (int first = 0; first < 12 * flavours; first += batch) {
    set_point_source(b, point, first);
    const std::string label = fmt::format("sources {} to {} of {}", first + 1, first + batch, 12 * flavours);
    SolverOptions options = solver.options(label);
    options.tolerance = std::min(options.tolerance, pion_tolerance);
    const SolverReport solved = solve_dirac(x, m, b, options);
    worst = {std::max(worst.iterations, solved.iterations), std::max(worst.residual, solved.residual)};
    const std::vector<double> sums = time_slice_norm2(x);
    for (int t = 0; t < slices; ++t) pion[t] += sums[(point[3] + t) % slices];
  }
  Report report{{"iterations", worst.iterations}, {"residual", worst.residual}};
  solver.describe(report);
  report.emplace_back("pion", pion);
  return report;
}

}  // namespace

Report run_solve(const Communicator& comm, const Arguments& arguments) {
  const CloverDirac m = load_operator(comm, arguments).m;
  if (arguments.point) return solve_point(m, *arguments.point, arguments);
  SpinorField<double> x(m.links().lattice(), {.flavours = m.parameters().flavours()});
  read_npy(x, arguments.source);
  Solver solver(m, arguments);
  const SolverReport solved = solve_dirac(x, m, x, solver.options("solve"));
  if (!arguments.out.empty()) write_npy(replaceable(comm, arguments.out, arguments), x);
  Report report{{"iterations", solved.iterations}, {"residual", solved.residual}};
  solver.describe(report);
  return report;
}

}  // namespace trefoil::cli
