#include "ensemble/measuring.hpp"

#include <fmt/core.h>

#include <numeric>

#include "core/fail.hpp"

#include "algebra/random.hpp"

namespace trefoil::detail {
namespace {

using MeasuredColumns = decltype(Measurement::columns);

std::vector<double> counting(std::size_t size) {
  std::vector<double> numbers(size);
  std::iota(numbers.begin(), numbers.end(), 0.0);
  return numbers;
}

class Measurer {
 public:
  Measurer(const GaugeField<double>& u, const RunSettings& run, std::uint64_t seed) : u_(u), run_(run), seed_(seed) {}

  MeasuredColumns operator()(const FlowEntry& entry) const {
    GaugeField<double> flowed = u_;
    const FlowReport flow = wilson_flow(flowed, entry.options);
    MeasuredColumns columns{{"time", flow.time},
                            {"plaquette_energy", flow.plaquette_energy},
                            {"clover_energy", flow.clover_energy},
                            {"space_energy", flow.space_energy},
                            {"charge", flow.charge}};
    const int slices = u_.lattice().extents()[3];
    const double per_site = slices / static_cast<double>(u_.lattice().volume());
    const double time_weight = std::pow(entry.options.anisotropy, 2);
    for (int t = 0; t < slices && entry.keeps_slices; ++t) {
      for (const FlowSlices& sums : flow.slices) {
        columns[fmt::format("slice_{:04}_plaquette_energy", t)].push_back(
            per_site * (sums.space_plaquettes[t] + time_weight * sums.time_plaquettes[t]));
        columns[fmt::format("slice_{:04}_clover_energy", t)].push_back(
            per_site * (sums.space_clover[t] + time_weight * sums.time_clover[t]));
        columns[fmt::format("slice_{:04}_charge", t)].push_back(sums.charge[t]);
      }
    }
    return columns;
  }

  MeasuredColumns operator()(const MesonsEntry& entry) const {
    const SmearedLinks links(u_, entry.stout);
    const CloverDirac m(links.smeared(), entry.quarks);
    const auto slices = static_cast<std::size_t>(u_.lattice().extents()[3]);
    MeasuredColumns columns{{"t", counting(slices)}};
    const auto add = [&](const std::string& name, const auto& value_at) {
      columns[name].resize(slices);
      for (std::size_t t = 0; t < slices; ++t) columns[name][t] += value_at(t) / entry.sources;
    };
    for (int source = 0; source < entry.sources; ++source) {
      MesonOptions options = entry.options;
      options.seed = bits(source, 4);
      options.site = entry.site.value_or(random_site(entry, source));
      const Mesons found = entry.second ? measure_mesons(m, CloverDirac(links.smeared(), *entry.second), options)
                                        : measure_mesons(m, options);
      add("pp", [&](std::size_t t) { return found.pp[t]; });
      add("ap", [&](std::size_t t) { return found.ap[t]; });
      std::map<std::string, const std::vector<std::complex<double>>*> channels;  // each once
      for (std::size_t k = 0; k < found.channels.size(); ++k) {
        channels[fmt::format("c_{}_{}", options.channels[k].sink, options.channels[k].source)] = &found.channels[k];
      }
      for (const auto& channel : channels) {
        add(channel.first + "_re", [&](std::size_t t) { return (*channel.second)[t].real(); });
        add(channel.first + "_im", [&](std::size_t t) { return (*channel.second)[t].imag(); });
      }
    }
    return columns;
  }

  MeasuredColumns operator()(const SpectrumEntry& entry) const {
    const CloverDirac m(SmearedLinks(u_, entry.stout).smeared(), entry.quarks);
    const Eigenpairs pairs = measure_spectrum(m, entry.options);
    return {{"number", counting(pairs.values.size())}, {"eigenvalue", pairs.values}, {"residual", pairs.residuals}};
  }

  MeasuredColumns operator()(ReweightingOptions options) const {
    double sign = 1;
    double log_factor = 0;
    int factors = 0;
    for (const ActionEntry& action : run_.actions) {
      if (!action.has_sign() && !action.has_factor()) continue;
      const CloverDirac m(SmearedLinks(u_, action.stout).smeared(), action.quarks);
      if (action.has_sign()) sign *= determinant_sign(m);
      options.seed = bits(factors++, 0);
      if (action.regularisation) log_factor += log_reweighting_factor(m, *action.regularisation, options);
      if (action.degree) log_factor += log_reweighting_factor(m, *action.degree, *action.range, options);
    }
    return {{"sign", {sign}}, {"log_factor", {log_factor}}};
  }

 private:
  [[nodiscard]] std::uint64_t bits(int number, int part) const {
    return RandomStream(seed_, Purpose::source, number, part).bits();
  }

  [[nodiscard]] Coordinates random_site(const MesonsEntry& entry, int source) const {
    Coordinates site = u_.lattice().extents();
    for (int mu = 0; mu < 4; ++mu) site[mu] = static_cast<int>(bits(source, mu) % site[mu]);
    if (run_.boundary.kind != BoundaryKind::periodic) site[3] = entry.source_time(u_.lattice().extents()[3]);
    return site;
  }

  const GaugeField<double>& u_;
  const RunSettings& run_;
  std::uint64_t seed_;
};

}  // namespace

Measurement measure_links(const GaugeField<double>& u, const RunSettings& run, const MeasureEntry& entry,
                          std::uint64_t seed) {
  Measurement result;
  u.lattice().release_scratch();  // a trajectory and a measurement need other sizes
  try {
    result.columns = std::visit(Measurer(u, run, seed), entry.what);
    for (const auto& [name, values] : result.columns) {
      if (!std::ranges::all_of(values, [](double x) { return std::isfinite(x); }))
        fail("its {} is not a finite number", name);
    }
  } catch (const Error& error) {
    result = {.error = error.what()};
  }
  u.lattice().release_scratch();
  return result;
}

}  // namespace trefoil::detail
