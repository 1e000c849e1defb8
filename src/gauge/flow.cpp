#include "trefoil/gauge/flow.hpp"

#include <algorithm>
#include <numeric>

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "field/storage.hpp"
#include "gauge/flow_kernels.hpp"
#include "gauge/flow_scales.hpp"
#include "gauge/folded_boundary.hpp"
#include "trefoil/field/linear_algebra.hpp"
#include "trefoil/gauge/field_strength.hpp"

namespace trefoil {
namespace {

using namespace detail;

constexpr Format full_format{Item::link18, Precision::f64};
constexpr int max_flow_points = 100000;

void check_flow(const GaugeField<double>& u, std::optional<double> step, double anisotropy) {
  agree(u.lattice().communicator(), [&] {
    if (!(anisotropy > 0 && anisotropy <= 100))
      fail("the flow: the anisotropy {} is not between 0 and 100", anisotropy);
    if (anisotropy != 1) require_periodic(u.lattice(), "an anisotropic flow");
    if (step && !(*step > 0 && *step <= longest_flow_step(anisotropy))) {
      fail("the flow: the step {} is not between 0 and {:.3g}, beyond which it is unstable", *step,
           longest_flow_step(anisotropy));
    }
  });
  require_gauge_field(u, periodic);
}

Field scratch_links(const Lattice& lattice) {
  return Field(make_storage(lattice, {full_format, 4, Parity::both, where_needed(lattice, 1)}, Lifetime::scratch));
}

/// Lüscher's Runge-Kutta scheme of third order.
class RungeKutta {
 public:
  RungeKutta(const Lattice& lattice, double anisotropy)
      : anisotropy_(anisotropy), first_(scratch_links(lattice)), second_(scratch_links(lattice)) {
    for (int i = 0; i < 3; ++i)
      exponents_.emplace_back(make_storage(lattice, {{Item::momentum, Precision::f64}, 4}, Lifetime::scratch));
  }

  /// `to` may be `from`.
  void step(Field& to, const Field& from, double step) {
    launch_flow_stage(first_, exponents_[0], from, {step / 4, 0, nullptr, anisotropy_});
    launch_flow_stage(second_, exponents_[1], first_, {8 * step / 9, -17.0 / 9, exponents_.data(), anisotropy_});
    launch_flow_stage(to, exponents_[2], second_, {3 * step / 4, -1, &exponents_[1], anisotropy_});
  }

  /// How far the last step is from a scheme of second order with the same stages.
  double error() {
    axpby(exponents_[2], 0.75, exponents_[0], 1);
    axpby(exponents_[2], -1.25, exponents_[1], 1);
    return std::sqrt(norm2(exponents_[2]) / (4 * static_cast<double>(first_.lattice().volume())));
  }

 private:
  double anisotropy_;
  Field first_;
  Field second_;
  std::vector<MomentumField<double>> exponents_;
};

/// Links on their way, in fields of its own.
class Flow {
 public:
  Flow(const GaugeField<double>& u, double anisotropy) : anisotropy_(anisotropy), scheme_(u.lattice(), anisotropy) {
    for (int i = 0; i < 2; ++i) links_.emplace_back(scratch_links(u.lattice()).data());
    copy(links_[now_], u);
  }

  [[nodiscard]] const GaugeField<double>& links() const { return links_[now_]; }

  /// Computes a step, and leaves `links()` as they are.
  void attempt(double step) { scheme_.step(links_[1 - now_], links(), step); }
  void accept() { now_ = 1 - now_; }

  /// Returns the number of attempts.
  int advance(double time, double tolerance) {
    int attempts = 0;
    while (time > 0) {
      const double count = std::ceil(time / std::min(step_, 0.9 * longest_flow_step(anisotropy_)));
      const double step = time / count;
      attempt(step);
      ++attempts;
      const double found = scheme_.error();
      if (!(step > 1e-9) || std::isnan(found)) fail("the flow: no step meets the tolerance {}", tolerance);
      step_ = step * std::min(0.9 * std::cbrt(tolerance / found), 4.0);
      if (found > tolerance) continue;
      accept();
      time = count == 1 ? 0 : time - step;
    }
    return attempts;
  }

 private:
  double anisotropy_;
  RungeKutta scheme_;
  std::vector<GaugeField<double>> links_;
  int now_ = 0;
  double step_ = 0.01;
};

std::array<int, 2> slices_to_average(const Lattice& lattice, const FlowOptions& options) {
  const int slices = lattice.extents()[3];
  const int last_end = lattice.boundary().kind == BoundaryKind::open ? slices - 1 : slices;
  const auto [first, last] = options.slices.value_or(
      boundary_of(lattice).is_periodic() ? std::array{0, slices - 1} : std::array{slices / 4, last_end - slices / 4});
  if (first < 0 || first > last || last >= slices) {
    fail("the flow: the slices from {} to {} are not among the {} of the lattice", first, last, slices);
  }
  return {first, last};
}

void add_point(FlowReport& report, double time, const GaugeField<double>& u, double anisotropy) {
  const FlowSlices& sums = report.slices.emplace_back(flow_slices(u));
  const auto mean = [&](const std::vector<double>& values) {
    const auto [first, last] = report.averaged_slices;
    const double sites = static_cast<double>(u.lattice().volume()) * (last - first + 1) / u.lattice().extents()[3];
    return std::accumulate(values.begin() + first, values.begin() + last + 1, 0.0) / sites;
  };
  report.time.push_back(time);
  report.plaquette_energy.push_back(mean(sums.space_plaquettes) + anisotropy * anisotropy * mean(sums.time_plaquettes));
  report.space_energy.push_back(mean(sums.space_clover));
  report.clover_energy.push_back(mean(sums.space_clover) + anisotropy * anisotropy * mean(sums.time_clover));
  report.charge.push_back(std::accumulate(sums.charge.begin(), sums.charge.end(), 0.0));
}

/// When the smoothing radius reaches the least extent.
double longest_time(const Lattice& lattice, double anisotropy) {
  const Coordinates& n = lattice.extents();
  return std::pow(std::min<double>(std::min({n[0], n[1], n[2]}), n[3] / anisotropy), 2) / 8;
}

}  // namespace

// The scheme is stable up to 2.5 over the largest eigenvalue of the Laplacian.
double longest_flow_step(double anisotropy) { return 2.5 / (12 + 4 * std::max(anisotropy * anisotropy, 1.0)); }

FlowSlices flow_slices(const GaugeField<double>& u) {
  const Call call(u.lattice());
  TensorField<double> f(make_storage(u.lattice(), {{Item::tensor, Precision::f64}, 6}, Lifetime::scratch));
  field_strength(f, u);
  const SliceSums sums = sum_flow_densities(in_format(u, full_format), f);
  FlowSlices slices{sums[0], sums[1], sums[2], sums[3], sums[4]};
  const double before_first = boundary_of(u.lattice()).is_periodic() ? sums[1].back() : 0;
  for (std::size_t t = 0; t < sums[1].size(); ++t)
    slices.time_plaquettes[t] = (sums[1][t] + (t > 0 ? sums[1][t - 1] : before_first)) / 2;
  return slices;
}

void flow_step(GaugeField<double>& u, double step, double anisotropy) {
  const Call call(u.lattice());
  check_flow(u, step, anisotropy);
  const auto has_room = [](int own, int needed) { return own >= needed; };
  if (u.data().format == full_format && std::ranges::equal(u.radius(), where_needed(u.lattice(), 1), has_room))
    return RungeKutta(u.lattice(), anisotropy).step(u, u, step);
  Flow flow(u, anisotropy);
  flow.attempt(step);
  flow.accept();
  copy(u, flow.links());
}

FlowReport wilson_flow(GaugeField<double>& u, const FlowOptions& options) {
  const Call call(u.lattice());
  check_flow(u, options.step, options.anisotropy);
  FlowReport report;
  const double end = options.time.value_or(longest_time(u.lattice(), options.anisotropy));
  agree(u.lattice().communicator(), [&] {
    report.averaged_slices = slices_to_average(u.lattice(), options);
    if (!(options.tolerance >= 1e-12 && options.reach >= 1))
      fail("the flow: the tolerance is below 1e-12, or the reach below 1");
    if (!(end >= 0 && (!options.time || end <= max_flow_points * options.step.value_or(1)))) {
      fail("the flow: the time {} is negative, or takes more than {} steps", end, max_flow_points);
    }
  });
  Flow flow(u, options.anisotropy);
  add_point(report, 0, flow.links(), options.anisotropy);
  for (int k = 1; k <= max_flow_points && report.time.back() < end * (1 - 1e-12); ++k) {
    if (!options.time && report.time.back() >= options.least_time && has_passed_scales(report, options.reach)) break;
    const double time = std::min(options.step ? k * *options.step : k * (k / 400.0), end);
    if (options.step) {
      flow.attempt(time - report.time.back());
      flow.accept();
    }
    report.steps += options.step ? 1 : flow.advance(time - report.time.back(), options.tolerance);
    add_point(report, time, flow.links(), options.anisotropy);
    if (options.progress) options.progress(time);
  }
  copy(u, flow.links());
  report.scales = flow_scales(report.time, report.clover_energy, report.space_energy, options.anisotropy);
  return report;
}

}  // namespace trefoil
