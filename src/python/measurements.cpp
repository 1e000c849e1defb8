#include <fmt/core.h>

#include "long_call.hpp"
#include "options.hpp"

namespace trefoil::python {
namespace {

FlowReport watched_flow(FlowOptions options, Links& u) {
  LongCall call(u, "flow");
  watch(options.progress, call, [](double time) { return std::pair(fmt::format("time {:.3f}", time), std::nullopt); });
  return wilson_flow(u, options);
}

void bind_flow(nb::module_& module) {
  using S = FlowSlices;
  bind_record<S>(module, "FlowSlices", "Sums over each time slice.",
                 Member{"space_plaquettes", &S::space_plaquettes, "The energy of the spatial plaquettes."},
                 Member{"time_plaquettes", &S::time_plaquettes, "That of the others."},
                 Member{"space_clover", &S::space_clover, "-tr F^2 of the spatial planes."},
                 Member{"time_clover", &S::time_clover, "That of the others."},
                 Member{"charge", &S::charge, "The topological charge."});
  bind_record<FlowScales>(module, "FlowScales", "A NaN stands for a number that the flow does not give.",
                          Member{"t0", &FlowScales::t0, "The time at which t^2 E = 0.3."},
                          Member{"w0", &FlowScales::w0, "The root of the time at which t d(t^2 E)/dt = 0.3."},
                          Member{"anisotropy", &FlowScales::anisotropy, "As the flow measures it."},
                          Member{"why_none", &FlowScales::why_none, "Empty if there are both scales."});
  using R = FlowReport;
  bind_record<R>(
      module, "FlowReport", "Arrays over the flow time, from 0.", Member{"time", &R::time, "Of each measurement."},
      Member{"plaquette_energy", &R::plaquette_energy, "A mean density, like the next two."},
      Member{"clover_energy", &R::clover_energy, "The E of the scales."},
      Member{"space_energy", &R::space_energy, "Its part from the spatial planes."},
      Member{"charge", &R::charge, "Of the whole lattice."},
      Member{"averaged_slices", &R::averaged_slices, "The first and the last."},
      Member{"scales", &R::scales, "Of these links alone."}, Member{"steps", &R::steps, "Rejected ones too."})
      .def_ro("slices", &R::slices, "What those are made from.");
  bind_options<FlowOptions>(module, "How far a flow goes, and how.");
  def_with_options(module, "wilson_flow", watched_flow, "Flows `u` in place. Give it `u.copy()` to keep your links.",
                   "u"_a);
  module.def("flow_step", flow_step, "u"_a, "step"_a, "anisotropy"_a = FlowOptions{}.anisotropy,
             "One step of the third-order Runge-Kutta scheme.");
  module.def("flow_slices", flow_slices, "u"_a, "The energies and the charge of links as they are.");
}

Mesons watched_mesons(MesonOptions options, const Dirac& m, const Dirac* second) {
  LongCall call(m.links(), "mesons");
  watch(options.progress, call,
        [](int solves, int of) { return std::pair(fmt::format("{} of {} solves", solves, of), 1.0 * solves / of); });
  return second != nullptr ? measure_mesons(m, *second, options) : measure_mesons(m, options);
}

void bind_mesons(nb::module_& module) {
  module.def("set_point_source", set_point_source<double>, "b"_a, "site"_a, "first"_a = 0,
             "Sets member i of `b` to the unit vector with 3 spin + colour = first + i, at the site x, y, z, t.");
  module.def(
      "time_slice_norm2", [](const Spinors& x) { return to_numpy(time_slice_norm2(x)); }, "x"_a,
      "x^dagger x on each time slice, summed over a batch. For 12 point sources, it is the pion.");

  nb::enum_<MesonSource>(module, "MesonSource", "Where a propagator starts.")
      .value("point", MesonSource::point, "On one site.")
      .value("wall", MesonSource::wall, "1 on a time slice. The gauge is not fixed.")
      .value("stochastic", MesonSource::stochastic, "Random phases on a time slice.");
  bind_options<MesonChannel>(module, "The gamma matrices at the two ends of a correlator.");
  bind_options<MesonOptions>(module, "How `measure_mesons` works.");
  bind_record<Mesons>(module, "Mesons", "Arrays over the time, from the source's slice on.",
                      Member{"pp", &Mesons::pp, "With gamma_5 at both ends."},
                      Member{"ap", &Mesons::ap, "With gamma_t gamma_5 at the sink."},
                      Member{"pcac_mass", &Mesons::pcac_mass, "(ap(t + 1) - ap(t - 1)) / (4 pp(t))"},
                      Member{"why_no_pcac_mass", &Mesons::why_no_pcac_mass, "Empty where that formula holds."},
                      Member{"channels", &Mesons::channels, "Those of the options."},
                      Member{"solver", &Mesons::solver, "The worst of all solves."});
  def_with_options(
      module, "measure_mesons", watched_mesons,
      "C(t) = sum_x tr[sink S source gamma_5 S'^dagger gamma_5], with S the inverse of `m`, and S' that of "
      "`second` if it is given.",
      "m"_a, "second"_a = nb::none());
}

template <class... Weight>
double watched_factor(ReweightingOptions options, const Dirac& m, Weight... weight) {
  const LongCall call(m.links(), "reweighting");
  return log_reweighting_factor(m, weight..., options);
}

void bind_reweighting(nb::module_& module) {
  bind_options<ReweightingOptions>(module, "How a reweighting factor is estimated.");
  def_with_options(module, "log_reweighting_factor", watched_factor<Regularisation>,
                   "The logarithm of an unbiased estimate of det M^dagger M over the regularised weight.", "m"_a,
                   "regularisation"_a);
  def_with_options(module, "log_reweighting_factor", watched_factor<int, SpectralRange>,
                   "The same for a rational function of a fixed degree.", "m"_a, "degree"_a, "range"_a);
  module.def("determinant_sign", determinant_sign, "m"_a, "The sign of the determinant of the full operator.");
}

}  // namespace

void bind_measurements(nb::module_& module) {
  bind_flow(module);
  bind_mesons(module);
  bind_reweighting(module);
}

}  // namespace trefoil::python
