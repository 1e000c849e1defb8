#include "long_call.hpp"
#include "options.hpp"

namespace trefoil::python {
namespace {

template <auto action, class... Argument>
ActionReport watched_action(SolverOptions options, const Dirac& m, const Argument&... arguments) {
  const LongCall call(m.links(), "action");
  return action(m, arguments..., options);
}

template <auto force, class... Argument>
auto watched_force(ForceOptions options, Momenta& p, const Argument&... arguments) {
  LongCall call(p, "force");
  call.fill_up_to(options.solver.tolerance);
  return force(p, arguments..., options);
}

double checked_derivative(DerivativeCheckOptions options, const Links& u, const Momenta& force,
                          const std::function<double(const Links&)>& action) {
  const LongCall call(u, "derivative");
  const auto on_all = [&](const Links& moved) {
    double value = 0;
    LongCall::call_python([&] { value = action(moved); });
    return value;
  };
  return derivative_error(u, force, on_all, options);
}

}  // namespace

void bind_forces(nb::module_& module) {
  nb::enum_<Update>(module, "Update", "Whether a force is added to the momentum, or replaces it.")
      .value("add", Update::add)
      .value("overwrite", Update::overwrite);
  bind_options<ForceOptions>(module, "P += coefficient F. Under U -> exp(eps X) U, dS/d eps = -2 sum tr(X F).");
  bind_record<ActionReport>(module, "ActionReport", "An action, and the solve that it took.",
                            Member{"action", &ActionReport::action, "Summed over a batch."},
                            Member{"solver", &ActionReport::solver, "Of the normal equations."});

  module.def("draw_pseudofermion", draw_pseudofermion<double>, "phi"_a, "m"_a, "seed"_a,
             "phi = M^dagger eta with a Gaussian eta: the pseudofermion of two flavours.");
  def_with_options(module, "two_flavour_action", watched_action<two_flavour_action<double>, Spinors>,
                   "S = phi^dagger (M^dagger M)^-1 phi, and the log-determinant that a Schur form leaves out.", "m"_a,
                   "phi"_a);
  def_with_options(module, "two_flavour_force", watched_force<two_flavour_force<double>, Dirac, Spinors>,
                   "Adds the force of `two_flavour_action`, and returns that action.", "p"_a, "m"_a, "phi"_a);
  def_with_options(module, "two_flavour_force_from_solution",
                   watched_force<two_flavour_force_from_solution<double>, Dirac, Spinors>,
                   "The same force, from your x = (M^dagger M)^-1 phi.", "p"_a, "m"_a, "x"_a);
  def_with_options(
      module, "ratio_action", watched_action<ratio_action<double>, Dirac, Spinors>,
      "S = phi^dagger W (M^dagger M)^-1 W^dagger phi, with M light and W heavy. It has no log-determinant.", "light"_a,
      "heavy"_a, "phi"_a);
  def_with_options(module, "ratio_force", watched_force<ratio_force<double>, Dirac, Dirac, Spinors>,
                   "Adds the force of `ratio_action`, and returns that action.", "p"_a, "light"_a, "heavy"_a, "phi"_a);
  def_with_options(module, "ratio_force_from_solution",
                   watched_force<ratio_force_from_solution<double>, Dirac, Dirac, Spinors, Spinors>,
                   "The same force, from your x = (M^dagger M)^-1 W^dagger phi.", "p"_a, "light"_a, "heavy"_a, "phi"_a,
                   "x"_a);
  def_with_options(module, "rational_force_from_solutions",
                   watched_force<rational_force_from_solutions<double>, Dirac, std::vector<double>, Spinors>,
                   "Adds the force of sum_i residues[i] phi^dagger (M^dagger M + shift_i)^-1 phi, from the x of "
                   "`solve_shifted`. It has no log-determinant.",
                   "p"_a, "m"_a, "residues"_a, "x"_a);

  using Pair = VectorPair<double>;
  nb::class_<Pair>(module, "VectorPair", "Stands for coefficient Re y^dagger M x. It shares the storage of y and x.")
      .def(nb::init<double, const Spinors&, const Spinors&>(), "coefficient"_a, "y"_a, "x"_a);
  module.def(
      "add_bilinear_force",
      [](Momenta& p, const Dirac& m, const std::vector<Pair>& pairs) { add_bilinear_force(p, m, pairs); }, "p"_a, "m"_a,
      "pairs"_a, "Adds the force of the sum of the pairs, with their vectors held fixed.");
  module.def("add_log_det_force", add_log_det_force<double>, "p"_a, "coefficient"_a, "m"_a, "parity"_a.noconvert(),
             "Adds that many times the force of `m.log_det_action(parity)`.");

  bind_options<DerivativeCheckOptions>(module, "The finite difference of `derivative_error`.");
  def_with_options(module, "derivative_error", checked_derivative,
                   "Compares a force with a finite difference of `action`, a function of links. A right force gives "
                   "1e-7 or less.",
                   "u"_a, "force"_a, "action"_a);
}

}  // namespace trefoil::python
