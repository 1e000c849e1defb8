#include "options.hpp"

namespace trefoil::python {
namespace {

void bind_observables(nb::module_& module) {
  module.def("plaquette", plaquette<double>, "u"_a, "The mean of Re tr / 3 over all plaquettes: 1 on unit links.");
  module.def("rectangle", rectangle<double>, "u"_a, "The mean of Re tr / 3 over all 2x1 rectangles.");
  module.def("link_trace", link_trace<double>, "u"_a, "The mean of Re tr / 3 over all links.");
  module.def("polyakov_loop", polyakov_loop<double>, "u"_a, "mu"_a = 3,
             "The mean of tr / 3 over the loops that wind once around the direction mu.");
  bind_record<CloverObservables>(
      module, "CloverObservables", "From the traceless part F of the clover field strength.",
      Member{"topological_charge", &CloverObservables::topological_charge, "Of the whole lattice."},
      Member{"energy_density", &CloverObservables::energy_density, "The mean of -sum tr F^2 over the sites."});
  module.def("clover_observables", clover_observables<double>, "u"_a,
             "The charge and the energy of links as they are.");
  bind_record<LinkDeviation>(module, "LinkDeviation", "How far the worst link is from SU(3).",
                             Member{"unitarity", &LinkDeviation::unitarity, "The Frobenius norm of U U^dagger - 1."},
                             Member{"determinant", &LinkDeviation::determinant, "abs(det U - 1)"});
  module.def("link_deviation", link_deviation<double>, "u"_a, "The largest over the whole lattice.");
}

void bind_link_updates(nb::module_& module) {
  module.def("update_links", update_links<double>, "u"_a, "step"_a, "p"_a, "U <- exp(step P) U");
  module.def("project_su3", project_su3<double>, "u"_a, "Moves links with rounding errors onto SU(3).");
  module.def("remove_boundary_signs", remove_boundary_signs<double>, "u"_a,
             "Undoes an antiperiodic sign that another code has folded into the links. Returns the theta for it.");
  module.def("impose_boundary", impose_boundary<double>, "u"_a, "Sets the links that a boundary fixes or lacks.");
  module.def(
      "heatbath_sweep",
      [](Links& u, int sweep, double beta, std::optional<std::uint64_t> seed, int over_relaxations) {
        heatbath_sweep(u, sweep, {beta, seed.value_or(fresh_seed()), over_relaxations});
      },
      "u"_a, "sweep"_a, nb::kw_only(), "beta"_a, "seed"_a = nb::none(),
      "over_relaxations"_a = HeatbathOptions{}.over_relaxations,
      "One sweep of the quenched Wilson action. With a seed, `sweep` must differ from call to call.");
}

void bind_smearing(nb::module_& module) {
  bind_options<StoutSmearing>(module, "Steps of U <- exp(su3_part(rho C U^dagger)) U, with C the sum of the staples.");
  bind_options<ApeSmearing>(module, "Steps of U <- (1 - alpha) U + alpha / 4 times the spatial staples, projected.");
  bind_options<GaussianSmearing>(module, "psi <- (1 + width^2 Laplacian / (4 steps))^steps psi, in space.");
  def_with_options(
      module, "stout_smear", +[](StoutSmearing o, Links& out, const Links& u) { stout_smear(out, u, o); },
      "Overwrites `out`, which may be `u`.", "out"_a, "u"_a);
  def_with_options(
      module, "ape_smear", +[](ApeSmearing o, Links& out, const Links& u) { ape_smear(out, u, o); },
      "Overwrites `out`, which may be `u`.", "out"_a, "u"_a);
  def_with_options(
      module, "gaussian_smear", +[](GaussianSmearing o, Spinors& psi, const Links& u) { gaussian_smear(psi, u, o); },
      "Smears a source in place.", "psi"_a, "u"_a);

  nb::class_<SmearedLinks>(module, "SmearedLinks",
                           "The links that a fermion term sees. They follow every change of the gauge field.")
      .def(nb::init<const Links&, const StoutSmearing&>(), "u"_a, "stout"_a = StoutSmearing{})
      .def("thin", &SmearedLinks::thin, nb::rv_policy::reference_internal, "The gauge field.")
      .def("smeared", &SmearedLinks::smeared, nb::rv_policy::reference_internal,
           "The result, on which operators are built. It cannot be written.")
      .def("pull_back", &SmearedLinks::pull_back, "force"_a,
           "The chain rule: turns a force on the smeared links into that on the gauge field.");
  nb::implicitly_convertible<Links, SmearedLinks>();
}

void bind_shifts(nb::module_& module) {
  nb::enum_<Shift>(module, "Shift", "Whether a shift fetches from x + mu or from x - mu.")
      .value("forward", Shift::forward)
      .value("backward", Shift::backward);
  nb::enum_<Directions>(module, "Directions", "Those that a Laplacian sums over.")
      .value("spatial", Directions::spatial)
      .value("all", Directions::all);
  module.def("covariant_shift", covariant_shift<double, double>, "out"_a, "u"_a, "psi"_a, "mu"_a, "shift"_a.noconvert(),
             "theta"_a = antiperiodic, "out(x) = U_mu(x) psi(x + mu), or U_mu(x - mu)^dagger psi(x - mu).");
  module.def("covariant_derivative", covariant_derivative<double, double>, "out"_a, "u"_a, "psi"_a, "mu"_a,
             "theta"_a = antiperiodic, "Half the difference of the two shifts.");
  module.def("laplacian", laplacian<double, double>, "out"_a, "u"_a, "psi"_a, "directions"_a.noconvert(),
             "theta"_a = antiperiodic, "out = sum_mu (forward + backward - 2) psi");
}

}  // namespace

void bind_gauge(nb::module_& module) {
  bind_observables(module);
  bind_link_updates(module);
  bind_smearing(module);
  bind_shifts(module);
}

}  // namespace trefoil::python
