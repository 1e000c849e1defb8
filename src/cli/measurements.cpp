// The commands that measure on one configuration.
#include <fmt/core.h>

#include "commands.hpp"
#include "links.hpp"
#include "outputs.hpp"
#include "solver.hpp"
#include "trefoil/trefoil.hpp"

namespace trefoil::cli {
namespace {

void add_slices(Report& report, const FlowReport& flow, double anisotropy) {
  const auto add = [&](const char* name, const auto& value_on) {
    Rows rows;
    for (const FlowSlices& sums : flow.slices) {
      std::vector<double>& row = rows.emplace_back(sums.charge.size());
      for (std::size_t t = 0; t < row.size(); ++t) row[t] = value_on(sums, t);
    }
    report.emplace_back(name, rows);
  };
  const double weight = anisotropy * anisotropy;
  add("slice_plaquette_energy",
      [&](const FlowSlices& s, std::size_t t) { return s.space_plaquettes[t] + weight * s.time_plaquettes[t]; });
  add("slice_clover_energy",
      [&](const FlowSlices& s, std::size_t t) { return s.space_clover[t] + weight * s.time_clover[t]; });
  add("slice_charge", [](const FlowSlices& s, std::size_t t) { return s.charge[t]; });
}

}  // namespace

Report run_flow(const Communicator& comm, const Arguments& arguments) {
  GaugeField<double> u = load_gauge(comm, arguments, LinkUse::compute).u;
  Progress progress(comm, arguments.verbose);
  FlowOptions options = arguments.flow;
  if (arguments.flow_steps) options.time = *arguments.flow_steps * *options.step;
  options.progress = [&](double time) { progress.show(fmt::format("flow time {:.3f}", time)); };
  const FlowReport flow = wilson_flow(u, options);
  if (!arguments.out.empty()) {
    const std::string& out = replaceable(comm, arguments.out, arguments);
    out.ends_with(".npy") ? write_npy(out, u)
                          : write_gauge(out, u, {.note = fmt::format("flow time = {}", flow.time.back())});
  }
  Report report{{"", Columns{{"time", flow.time},
                             {"plaquette_energy", flow.plaquette_energy},
                             {"clover_energy", flow.clover_energy},
                             {"charge", flow.charge}}}};
  if (arguments.each_slice) add_slices(report, flow, options.anisotropy);
  report.insert(report.end(), {{"slices", std::vector(flow.averaged_slices.begin(), flow.averaged_slices.end())},
                               {"t0", flow.scales.t0},
                               {"w0", flow.scales.w0}});
  if (!flow.scales.why_none.empty()) report.emplace_back("scale_reason", flow.scales.why_none);
  if (options.anisotropy != 1) report.emplace_back("anisotropy", flow.scales.anisotropy);
  return report;
}

Report run_mesons(const Communicator& comm, const Arguments& arguments) {
  const LoadedOperator quarks = load_operator(comm, arguments);
  DiracParameters second = quarks.m.parameters();
  second.kappa = arguments.second_kappa.value_or(second.kappa);
  second.mu = arguments.second_mu.value_or(second.mu);
  Solver solver(quarks.m, arguments);
  MesonOptions options = arguments.mesons;
  options.solver = solver.options("solve");
  options.multigrid_if_faster = !arguments.solver_is_given;
  const Mesons found = second == quarks.m.parameters()
                           ? measure_mesons(quarks.m, options)
                           : measure_mesons(quarks.m, CloverDirac(quarks.links.smeared(), second), options);

  Columns columns{{"pp", found.pp}, {"ap", found.ap}, {"pcac_mass", found.pcac_mass}};
  for (std::size_t k = 0; k < found.channels.size(); ++k) {
    const std::string name = fmt::format("c_{}_{}", options.channels[k].sink, options.channels[k].source);
    columns.insert(columns.end(), {{name + "_re", {}}, {name + "_im", {}}});
    for (const std::complex<double>& z : found.channels[k]) {
      columns[columns.size() - 2].second.push_back(z.real());
      columns.back().second.push_back(z.imag());
    }
  }
  Report report{{"iterations", found.solver.iterations}, {"residual", found.solver.residual}};
  solver.describe(report);
  report.emplace_back("", columns);
  if (!found.why_no_pcac_mass.empty()) report.emplace_back("pcac_mass_reason", found.why_no_pcac_mass);
  return report;
}

Report run_spectrum(const Communicator& comm, const Arguments& arguments) {
  const CloverDirac m = load_operator(comm, arguments).m;
  Progress progress(comm, arguments.verbose);
  EigenOptions options = arguments.spectrum;
  options.progress = [&](int applications, int converged) {
    progress.show(
        fmt::format("{} of {} eigenvalues, after {} applications", converged, arguments.spectrum.count, applications));
  };
  const Eigenpairs pairs = measure_spectrum(m, options);
  return {{"applications", pairs.applications},
          {"", Columns{{"eigenvalues", pairs.values}, {"residuals", pairs.residuals}}}};
}

Report run_reweight(const Communicator& comm, const Arguments& arguments) {
  const CloverDirac m = load_operator(comm, arguments).m;
  const DiracParameters& quarks = m.parameters();
  const bool has_sign = quarks.schur_mu == 0 && (quarks.mu == 0 || quarks.epsilon);
  Report report;
  if (arguments.regularisation || arguments.degree) {
    Solver solver(m, arguments);
    ReweightingOptions options = arguments.reweighting;
    options.solver = solver.options("solve");
    options.multigrid_if_faster = !arguments.solver_is_given;
    const double log_factor = arguments.degree ? log_reweighting_factor(m, *arguments.degree, arguments.range, options)
                                               : log_reweighting_factor(m, *arguments.regularisation, options);
    report = {{"factor", std::exp(log_factor)}, {"log_factor", log_factor}};
    if (!has_sign) return report;
  }
  report.emplace_back("sign", determinant_sign(m));
  return report;
}

}  // namespace trefoil::cli
