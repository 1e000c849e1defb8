#include "binding.hpp"

NB_MODULE(_core, module) {  // NOLINT(bugprone-*,performance-*): the macro is nanobind's
  using namespace trefoil::python;
  // A term that refers to its own Hmc is a cycle that Python cannot see. It lives to the end, which does no harm.
  nb::set_leak_warnings(false);
  module.attr("__version__") = TREFOIL_VERSION;
  for (const auto bind : {bind_runtime, bind_lattice, bind_fields, bind_files, bind_gauge, bind_operators, bind_solvers,
                          bind_forces, bind_term_interface, bind_terms, bind_hmc, bind_measurements, bind_chains}) {
    bind(module);
  }
}
