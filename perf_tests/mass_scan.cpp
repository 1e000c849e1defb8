// Iterations and time against the quark mass. One multigrid set-up, at the benchmarks' own kappa, serves all masses.
#include <memory>

#include "harness.hpp"

namespace trefoil::perf {
namespace {

void solve_at(const Row& row, CloverDirac<double> m, double kappa, SolverOptions options) {
  DiracParameters quarks = m.parameters();
  quarks.kappa = kappa;
  m.set_parameters(quarks);
  options.max_iterations = 100000;
  const auto b = row.spinor<double>(Parity::both, 1);
  auto x = b;
  row.measure_solver({}, Per::call, [&] { return solve_dirac(x, m, b, options).iterations; });
}

struct Light {
  CloverDirac<double> m;
  Multigrid multigrid{m};
};

}  // namespace

void add_mass_scan_rows(const AddRow& add, const std::vector<double>& kappas) {
  const auto light = std::make_shared<std::optional<Light>>();
  for (const double kappa : kappas) {
    const std::string name = "mass_scan/" + std::to_string(kappa);
    add(name + "/cg", [kappa](const Row& row) { solve_at(row, row.symmetric_form(), kappa, {}); });
    add(name + "/bicgstab",
        [kappa](const Row& row) { solve_at(row, row.symmetric_form(), kappa, {.method = Method::bicgstab}); });
    add(name + "/multigrid", [kappa, light](const Row& row) {
      if (!*light) light->emplace(Light{row.symmetric_form()});
      solve_at(row, (*light)->m, kappa, {.multigrid = &(*light)->multigrid});
    });
  }
}

}  // namespace trefoil::perf
