#include "ensemble/analysis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ensemble/averager.hpp"
#include "measure/pcac.hpp"

namespace trefoil::detail {
namespace {

using Means = std::span<const double>;

/// Between the slices t and t + 1 of a correlator that is a cosh about its middle, or else an exponential.
double effective_mass(Means c, int t, bool is_periodic) {
  const int slices = static_cast<int>(c.size());
  const auto at = [&](int s) { return is_periodic ? (c[s] + c[(slices - s) % slices]) / 2 : c[s]; };
  if (t + 1 > (is_periodic ? slices / 2 : slices - 1) || !(at(t) > at(t + 1) && at(t + 1) > 0)) return NAN;
  const double plain = std::log(at(t) / at(t + 1));
  const double far = slices - 2.0 * t;
  double low = plain;
  double high = plain + 1;
  for (int round = 0; round < 60 && is_periodic; ++round) {
    const double m = (low + high) / 2;
    (m + std::log1p(std::exp(-m * far)) - std::log1p(std::exp(-m * (far - 2))) < plain ? low : high) = m;
  }
  return low;
}

class Analyst {
 public:
  Analyst(const ChainReport& chain, const RunSettings& run, const std::set<int>& saved)
      : chain_(chain), boundary_(run.boundary.kind), averager_(chain, run, saved) {
    result_.quantities.push_back({"plaquette", averager_.plaquette()});
    if (averager_.reweights()) result_.quantities.push_back({"unweighted_plaquette", averager_.unweighted_plaquette()});
    add_history("plaquette", "plaquette");
    add_history("delta_h", "delta H");
    for (const MeasureEntry& entry : run.measures) {
      name_ = entry.name;
      std::visit([this](const auto& what) { add(what); }, entry.what);
      warn_of_failures();
    }
    warn_of_spikes();
    warn_of_errors();
  }

  [[nodiscard]] const ChainAnalysis& result() const { return result_; }

 private:
  [[nodiscard]] bool is_periodic() const { return boundary_ == BoundaryKind::periodic; }

  /// With the measurement's name, unless that is just its kind.
  [[nodiscard]] std::string named(const std::string& what, const char* separator) const {
    return name_ == "flow" || name_ == "mesons" || name_ == "spectrum" || name_ == "reweighting"
               ? what
               : name_ + separator + what;
  }
  void add_quantity(const std::string& what, const Estimate& estimate) {
    result_.quantities.push_back({named(what, "_"), estimate});
  }

  void add_history(const std::string& column, const std::string& title) {
    Curve& curve = result_.curves.emplace_back(Curve{title, "trajectory"});
    for (const auto& [trajectory, row] : chain_.history.rows) {
      if (!row.contains(column)) continue;
      curve.x.push_back(trajectory);
      curve.y.push_back(row.at(column));
    }
  }

  const Curve& add_history(const std::string& title, const Samples& samples, const FunctionOfMeans& value) {
    Curve& curve = result_.curves.emplace_back(Curve{named(title, ": "), "trajectory"});
    for (const auto& [trajectory, numbers] : samples) {
      curve.x.push_back(trajectory);
      curve.y.push_back(value(numbers));
    }
    return curve;
  }

  /// The first curves of a chain are its shortest. Up to half are left out, if the others then reach its scales.
  [[nodiscard]] Samples flow_samples() const {
    const std::vector<std::string> columns{"time", "clover_energy", "space_energy", "charge"};
    Samples all = averager_.samples(name_, columns);
    for (Samples some = all; !some.empty() && 2 * some.size() >= all.size();) {
      const std::size_t n = some.begin()->second.size() / columns.size();
      const Estimate sum = averager_.estimate(some, [&](Means means) {
        const FlowScales scales = flow_scales(means.first(n), means.subspan(n, n), means.subspan(2 * n, n));
        return scales.t0 + scales.w0;
      });
      if (!std::isnan(sum.mean)) return some;
      some = averager_.samples(name_, columns, n + 1);
    }
    return all;
  }

  void add(const FlowEntry& entry) {
    const Samples samples = flow_samples();
    const std::vector<double> first = samples.empty() ? std::vector<double>() : samples.begin()->second;
    const std::size_t n = first.size() / 4;
    const Means time = Means(first).first(n);
    FlowScales of_means;
    const auto add_scale = [&](const std::string& what, double FlowScales::*scale) {
      const auto scales = [&](Means means) {
        return flow_scales(time, means.subspan(n, n), means.subspan(2 * n, n), entry.options.anisotropy);
      };
      Estimate estimate = averager_.estimate(samples, [&](Means means) { return (of_means = scales(means)).*scale; });
      if (std::isnan(estimate.mean) && !of_means.why_none.empty()) estimate.why_no_error = of_means.why_none;
      add_quantity(what, estimate);
    };
    add_scale("t0", &FlowScales::t0);
    add_scale("w0", &FlowScales::w0);
    if (entry.options.anisotropy != 1) add_scale("anisotropy", &FlowScales::anisotropy);
    Samples squares;
    for (const auto& [trajectory, numbers] : samples) squares[trajectory] = {std::pow(numbers.back(), 2)};
    add_quantity("squared_charge", averager_.estimate(squares, [](Means means) { return means[0]; }));
    if (samples.empty()) return;

    const double t = time.back();
    add_history(fmt::format("t^2 E at the flow time {:.3g}", t), samples,
                [&](Means row) { return t * t * row[2 * n - 1]; });
    warn_of_frozen(add_history(fmt::format("topological charge at the flow time {:.3g}", t), samples, [](Means row) {
                     return row.back();
                   }).y);
  }

  void add(const MesonsEntry& entry) {
    const Samples samples = averager_.samples(name_, {"pp", "ap"});
    const int slices = samples.empty() ? 0 : static_cast<int>(samples.begin()->second.size() / 2);
    const int last = entry.last_time(boundary_, slices);
    const int first = is_periodic() ? slices / 4 : (slices - entry.source_time(slices)) / 3;
    const std::array<int, 2> plateau = entry.plateau.value_or(
        std::array{first, std::max(is_periodic() ? last : std::min(2 * first - 1, last), first)});
    const auto add_mass = [&](const std::string& what, const std::string& title, const auto& mass_at) {
      add_quantity(what, averager_.estimate(samples, [&](Means means) {
        double sum = 0;
        for (int t = plateau[0]; t <= plateau[1]; ++t) sum += t <= last ? mass_at(means, t) : NAN;
        return sum / (plateau[1] - plateau[0] + 1);
      }));
      Curve curve{named(fmt::format("{}; the plateau is from {} to {}", title, plateau[0], plateau[1]), ": "), "t"};
      for (int t = 1; t <= last; ++t) {
        const Estimate point = averager_.estimate(samples, [&](Means means) { return mass_at(means, t); });
        if (std::isnan(point.mean)) continue;
        curve.x.push_back(t);
        curve.y.push_back(point.mean);
        curve.error.push_back(point.error);
      }
      result_.curves.push_back(curve);
    };
    add_mass("pion_mass", "effective pion mass",
             [&](Means means, int t) { return effective_mass(means.first(slices), t, is_periodic()); });
    if (const std::string why = why_no_pcac_mass(entry.quarks, entry.options, entry.is_anisotropic); !why.empty())
      return add_quantity("pcac_mass", {.why_no_error = why});
    add_mass("pcac_mass", "PCAC mass",
             [&](Means means, int t) { return pcac_mass(means.first(slices), means.last(slices), t); });
  }

  void add(const SpectrumEntry&) {
    const Samples samples = averager_.samples(name_, {"eigenvalue"});
    const auto lowest = [](Means values) { return values[0]; };
    add_quantity("lowest_eigenvalue", averager_.estimate(samples, lowest));
    add_history("lowest eigenvalue", samples, lowest);
  }

  void add(const ReweightingOptions&) {
    const Samples samples = averager_.samples(name_, {"log_factor"});
    if (std::ranges::any_of(samples, [](const auto& sample) { return sample.second[0] != 0; })) {
      add_history("logarithm of the reweighting factor", samples, [](Means row) { return row[0]; });
    }
    if (averager_.negative_signs() == 0) return;
    result_.warnings.push_back(
        fmt::format("The determinant was negative on {} of {} measured configurations. The averages include that sign.",
                    averager_.negative_signs(), samples.size()));
  }

  /// With a boundary, the charge flows in and out freely.
  void warn_of_frozen(const std::vector<double>& charges) {
    int changes = 0;
    for (std::size_t i = 1; i < charges.size(); ++i) changes += std::abs(charges[i] - charges[i - 1]) > 0.5 ? 1 : 0;
    if (!is_periodic() || charges.size() < 20 || changes >= 5) return;
    result_.warnings.push_back(
        fmt::format("The topology is frozen: the charge changed {} times in {} measurements. No error includes the "
                    "effect of the sectors that are missing.",
                    changes, charges.size()));
  }

  void warn_of_failures() {
    std::vector<int> failed;
    for (const auto& [trajectory, result] : chain_.measurements.at(name_)) {
      if (trajectory > chain_.thermalisation && !result.error.empty()) failed.push_back(trajectory);
    }
    if (failed.empty()) return;
    result_.warnings.push_back(fmt::format("The measurement {} has failed {} times, first after trajectory {}: {}.",
                                           name_, failed.size(), failed[0],
                                           chain_.measurements.at(name_).at(failed[0]).error));
  }

  void warn_of_spikes() {
    constexpr double spike = 10;
    const std::vector<double> delta_h = chain_.history.column("delta_h", chain_.thermalisation);
    const auto count = std::ranges::count_if(delta_h, [](double value) { return std::abs(value) > spike; });
    if (count == 0) return;
    result_.warnings.push_back(
        fmt::format("Delta H has spikes: its size was above {} in {} of {} trajectories. The integrator is then "
                    "unstable, and finer steps would help.",
                    spike, count, delta_h.size()));
  }

  /// One sentence for each reason.
  void warn_of_errors() {
    std::map<std::string, std::vector<std::string>> names;
    for (const Quantity& quantity : result_.quantities) {
      const Estimate& estimate = quantity.estimate;
      if (estimate.why_no_error.empty()) continue;
      names[fmt::format("There is no {} for {{}}: {}.", std::isnan(estimate.mean) ? "value" : "error",
                        estimate.why_no_error)]
          .push_back(quantity.name);
    }
    for (const auto& [sentence, these] : names) {
      result_.warnings.push_back(
          std::string(sentence).replace(sentence.find("{}"), 2, fmt::format("{}", fmt::join(these, ", "))));
    }
  }

  const ChainReport& chain_;
  BoundaryKind boundary_;
  Averager averager_;
  std::string name_;  ///< of the measurement that is being added
  ChainAnalysis result_;
};

}  // namespace

ChainAnalysis analyse(const ChainReport& chain, const RunSettings& run, const std::set<int>& saved) {
  return Analyst(chain, run, saved).result();
}

}  // namespace trefoil::detail
