// The work of a production ensemble, on a field of it: 2+1 flavours of stout-clover quarks, with JLab's couplings.
#include <fmt/core.h>

#include <cmath>
#include <map>

#include "ensemble/cheap_forces.hpp"
#include "ensemble/measuring.hpp"
#include "ensemble/run_file_text.hpp"
#include "ensemble/tune_algorithm.hpp"
#include "harness.hpp"

namespace trefoil::perf {
namespace {

using namespace detail;

constexpr double production_length = 1.414;

/// The couplings, and what stands after those of the gauge action, of the light quarks and of the strange one.
Algorithm production_action(const std::string& gauge = "", const std::string& light = "",
                            const std::string& strange = "") {
  const std::string clover = "csw = 1.20536588031793\nstout = { rho = 0.125, steps = 1 }\n";
  return parse_algorithm("[[action]]\nkind = 'two_flavours'\nkappa = 0.1329433661\n" + clover + light +
                         "[[action]]\nkind = 'one_flavour'\nkappa = 0.1317523057\n" + clover + strange +
                         "[[action]]\nkind = 'gauge'\nbeta = 2.7766057439\nc1 = -0.1586196683\n" + gauge);
}

RunSettings production_run() {
  RunSettings run;
  static_cast<Algorithm&>(run) = production_action();
  run.length = production_length;
  return run;
}

/// Reports the mean time of successive trajectories, and where it goes.
void run_trajectories(const Row& row, GaugeField<double>& u, const Algorithm& algorithm, int count) {
  ForceRanges ranges;
  ChainTerms terms(u, algorithm, ranges);
  terms.cover_spectra();
  Hmc hmc(u, terms.levels(), {production_length, 1});
  std::map<std::string, double> means;
  double delta_h2 = 0;
  double acceptance = 0;
  row.measure_once(count, [&] {
    for (int number = 1; number <= count; ++number) {
      const TrajectoryReport report = hmc.trajectory(number);
      if (row.lattice().communicator().rank() == 0)
        fmt::print(stderr, "trajectory {}: delta H {:+.3f} in {:.1f} s\n", number, report.delta_h, report.seconds);
      acceptance += std::min(std::exp(-report.delta_h), 1.0) / count;
      delta_h2 += report.delta_h * report.delta_h / count;
      means["shared_force_s"] += report.shared_force_seconds / count;
      means["rest_s"] += (report.seconds - report.shared_force_seconds) / count;
      for (const TermReport& term : report.terms) {
        means[term.name + "_s"] += term.seconds / count;
        means["rest_s"] -= term.seconds / count;
      }
    }
  });
  for (const auto& [name, mean] : means) row.count(name, mean);
  row.count("rms_delta_h", std::sqrt(delta_h2));
  row.count("acceptance", acceptance);
}

void tuned_trajectory(const Row& row) {
  auto u = row.links<double>(LinkFormat::reals18);
  const RunSettings run = production_run();
  const double start = MPI_Wtime();
  const auto progress = [&](const std::string& text) {
    if (row.lattice().communicator().rank() == 0) fmt::print(stderr, "{:4.0f} s: {}\n", MPI_Wtime() - start, text);
  };
  row.lattice().reset_peak_memory();
  const TunedAlgorithm tuned = tune_algorithm(u, run, {.progress = progress}, Care::full);
  const double tuning = MPI_Wtime() - start;
  const double tuning_peak = static_cast<double>(row.lattice().memory_use().peak_bytes) / 1e6;
  progress(fmt::format("it took up to {:.0f} MB, and forecasts {:.1f} s and an acceptance of {:.2f} for\n{}",
                       tuning_peak, tuned.forecast.seconds, tuned.forecast.acceptance,
                       algorithm_text(tuned.algorithm, tuned.notes)));
  run_trajectories(row, u, tuned.algorithm, 10);
  row.count("tuning_s", tuning);
  row.count("tuning_peak_MB", tuning_peak);
  if (tuned.irreversibility) row.count("reversed_links", tuned.irreversibility->links);
  row.count("forecast_s", tuned.forecast.seconds);
  row.count("forecast_acceptance", tuned.forecast.acceptance);
}

void trajectory_as_given(const Row& row) {
  auto u = row.links<double>(LinkFormat::reals18);
  const Algorithm given = production_action(
      "level = 1\n[[level]]\nintegrator = 'force_gradient'\nsteps = 10\n[[level]]\nintegrator = 'omelyan4'\nsteps = "
      "1\n",
      "hasenbusch_mu = [0.01, 0.05, 0.3]\n");
  run_trajectories(row, u, given, 1);
}

/// With the steps, splits and solvers that the tuner chooses for 32^3 x 64 sites.
void trajectory_as_tuned(const Row& row) {
  auto u = row.links<double>(LinkFormat::reals18);
  const Algorithm tuned = production_action(
      "level = 1\n"
      "[[level]]\nintegrator = 'force_gradient'\nsteps = 8\n[[level]]\nintegrator = 'force_gradient'\nsteps = 1\n",
      "hasenbusch_schur_mu = [0.062, 0.58]\nsolver = ['multigrid', 'multigrid', 'cg']\n"
      "force_tolerance = [7e-9, 6e-10, 5e-10]\n",
      "force_range = [1.3e-4, 2.6]\nforce_accuracy = 3e-5\nsolver = 'multigrid'\nforce_tolerance = 4e-10\n");
  run_trajectories(row, u, tuned, 1);
}

void strange_force(const Row& row) {
  const auto u = row.links<double>(LinkFormat::reals18);
  ForceRanges ranges;
  ChainTerms terms(u, production_action(), ranges);
  terms.cover_spectra();
  const TermPtr term = terms.terms()[1].front();
  term->refresh(1);
  MomentumField<double> p(row.lattice());
  row.measure_solver({}, Per::call, [&] {
    const std::int64_t before = term->iterations();
    ForceAccumulator force(p);
    force.add(*term, 1);
    force.finish();
    return static_cast<int>(term->iterations() - before);
  });
}

CloverDirac<double> production_operator(const Row& row, std::size_t action) {
  ActionEntry entry = production_action().actions[action];
  entry.quarks.even_odd = EvenOdd::symmetric;
  auto smeared = row.links<double>(LinkFormat::reals12);
  stout_smear(smeared, smeared, entry.stout);
  return {smeared, entry.quarks};
}

void light_solve(const Row& row, int sources) {
  const CloverDirac m = production_operator(row, 0);
  Multigrid multigrid(m);
  const auto b = row.spinor<double>(Parity::both, 1, sources);
  auto x = b;
  row.measure_solver({}, Per::call, [&] { return solve_dirac(x, m, b, {.multigrid = &multigrid}).iterations; });
}

void light_pion(const Row& row) {
  const CloverDirac m = production_operator(row, 0);
  Multigrid multigrid(m);
  row.measure_solver({}, Per::call,
                     [&] { return measure_mesons(m, {.solver = {.multigrid = &multigrid}}).solver.iterations; });
}

void default_measurements(const Row& row) {
  const auto u = row.links<double>(LinkFormat::reals18);
  RunSettings run = production_run();
  run.extents = row.lattice().extents();
  parse_measures(run, "[[measure]]\nevery = 10\n");
  std::map<std::string, double> seconds;
  row.measure_once(1, [&] {
    for (const MeasureEntry& entry : run.measures) {
      const double start = MPI_Wtime();
      if (const Measurement found = measure_links(u, run, entry, 1); !found.error.empty()) throw Error(found.error);
      seconds[entry.name + "_s"] = MPI_Wtime() - start;
    }
  });
  for (const auto& [name, value] : seconds) row.count(name, value);
}

void flow_to_scales(const Row& row) {
  auto u = row.links<double>(LinkFormat::reals18);
  FlowReport flow;
  row.measure_once(1, [&] { flow = wilson_flow(u); });
  row.count("steps", flow.steps);
  row.count("t0", flow.scales.t0);
}

}  // namespace

void add_production_rows(const AddRow& add) {
  add("trajectory/tuned", tuned_trajectory);
  add("trajectory/as_given", trajectory_as_given);
  add("trajectory/as_tuned", trajectory_as_tuned);
  add("strange/force", strange_force);
  add("light/solve", [](const Row& row) { light_solve(row, 1); });
  add("light/solve/12", [](const Row& row) { light_solve(row, 12); });
  add("light/pion", light_pion);
  add("flow/scales", flow_to_scales);
  add("measurements/default", default_measurements);
}

}  // namespace trefoil::perf
