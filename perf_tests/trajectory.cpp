// A whole trajectory of two clover flavours with a Hasenbusch split, always from the same links.
#include "harness.hpp"

namespace trefoil::perf {
namespace {

void trajectory(const Row& row) {
  auto u = row.links<double>(LinkFormat::reals18);
  DiracParameters quarks = row.quarks(EvenOdd::symmetric);
  quarks.kappa *= 0.98;  // the quenched links move towards an ensemble with a smaller critical kappa
  DiracParameters heavier = quarks;
  heavier.mu = 0.15;
  Hmc hmc(u,
          {{Integrator::omelyan4, 4, split_two_flavour_terms(u, quarks, {heavier})},
           {Integrator::omelyan4, 1, {gauge_term(u, 5.8)}}},
          {.seed = 1});
  TrajectoryReport report;
  row.measure({}, [&] {
    copy(u, row.setup().configuration);
    report = hmc.trajectory(1, Metropolis::no);
  });
  double rest = report.seconds - report.shared_force_seconds;
  double iterations = 0;
  for (const TermReport& term : report.terms) {
    row.count(term.name + "_ms", 1e3 * term.seconds);
    rest -= term.seconds;
    iterations += static_cast<double>(term.iterations);
  }
  row.count("shared_force_ms", 1e3 * report.shared_force_seconds);
  row.count("rest_ms", 1e3 * rest);
  row.count("solver_iterations", iterations);
  row.count("ns_per_site_iteration", 1e9 * report.seconds / iterations / static_cast<double>(row.lattice().volume()));
  row.count("delta_h", report.delta_h);
}

}  // namespace

void add_hmc_rows(const AddRow& add) { add("trajectory", trajectory); }

}  // namespace trefoil::perf
