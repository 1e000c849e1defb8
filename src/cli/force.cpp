#include <fmt/core.h>

#include <algorithm>

#include "commands.hpp"
#include "links.hpp"
#include "outputs.hpp"
#include "solver.hpp"
#include "trefoil/trefoil.hpp"

namespace trefoil::cli {

/// A nearly singular operator needs a small step, and a wrong force fails at every step.
Check check_force(const LoadedOperator& quarks, const SpinorField<double>& phi, const MomentumField<double>& force,
                  const SolverOptions& solver) {
  const auto action = [&](const GaugeField<double>& links) {
    return two_flavour_action(CloverDirac(SmearedLinks(links, quarks.stout).smeared(), quarks.m.parameters()), phi,
                              solver)
        .action;
  };
  double error = 1;
  for (const double step : {1e-3, 1e-4, 1e-5}) {
    if (error > 1e-7) error = std::min(error, derivative_error(quarks.links.thin(), force, action, {.step = step}));
  }
  return {error, std::clamp(1e3 * solver.tolerance, 1e-5, 0.1)};
}

Report run_force(const Communicator& comm, const Arguments& arguments) {
  const LoadedOperator quarks = load_operator(comm, arguments);
  const CloverDirac<double>& m = quarks.m;
  const Lattice& lattice = m.links().lattice();
  SpinorField<double> phi(lattice, m.spinors());
  if (arguments.source.empty()) {
    draw_gaussian(phi, arguments.seed);
  } else {
    read_npy(phi, arguments.source);
    if (norm2(phi) == 0) warn(comm, arguments.source + ": phi is zero on the sites that the operator acts on");
  }

  Solver solver(m, arguments);
  MomentumField<double> force(lattice);
  const ActionReport result = two_flavour_force(force, m, phi, {.solver = solver.options("force")});
  quarks.links.pull_back(force);
  Report report{{"backend", backend_name()},
                {"extents", lattice.extents()},
                {"ranks", lattice.ranks()},
                {"kappa", arguments.dirac.kappa},
                {"csw", arguments.dirac.csw},
                {"mu", arguments.dirac.mu},
                {"plaquette", plaquette(quarks.links.thin())},
                {"action", result.action},
                {"force_norm2", norm2(force)},
                {"iterations", result.solver.iterations},
                {"residual", result.solver.residual}};
  solver.describe(report);
  if (arguments.check) {
    const Check check = check_force(quarks, phi, force, solver.options("check"));
    if (!check.passed()) {
      throw Error(fmt::format("the force differs from the slope of the action by {:.2e}, more than {:.0e}", check.error,
                              check.limit));
    }
    report.emplace_back("derivative_error", check.error);
  }
  if (!arguments.out.empty()) write_npy(replaceable(comm, arguments.out, arguments), force);
  return report;
}

}  // namespace trefoil::cli
