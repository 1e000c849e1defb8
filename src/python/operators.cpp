#include "long_call.hpp"
#include "options.hpp"
#include "subclass.hpp"

namespace trefoil::python {
namespace {

class PythonOperator final : public LinearOperator<double> {
 public:
  void apply(Spinors& out, const Spinors& in, Adjoint adjoint) const override {
    // These share the solver's storage, so that they stay valid if Python keeps them.
    LongCall::call_python([&] {
      const nb::object result = call_method<LinearOperator<double>>(*this, "apply", out.part(out.parity()),
                                                                    in.part(in.parity()), adjoint == Adjoint::yes);
      if (!result.is_none()) throw nb::type_error("apply must write its result into `out`, and return nothing");
    });
  }
};

/// Python gets a bool, since any member of an enum would be true in an `if`.
Adjoint adjoint_if(bool adjoint) { return adjoint ? Adjoint::yes : Adjoint::no; }

template <auto method>
void with_adjoint(const Dirac& m, Spinors& out, const Spinors& in, bool adjoint) {
  (m.*method)(out, in, adjoint_if(adjoint));
}

void bind_dirac_parameters(nb::module_& module) {
  nb::enum_<EvenOdd>(module, "EvenOdd", "The form of an operator, with p its parity and q the other.")
      .value("none", EvenOdd::none, "T - kappa H, on all sites")
      .value("asymmetric", EvenOdd::asymmetric, "T_p - kappa^2 H T_q^-1 H")
      .value("symmetric", EvenOdd::symmetric, "1 - kappa^2 T_p^-1 H T_q^-1 H");
  nb::enum_<CloverInverse>(module, "CloverInverse", "How an operator gets T^-1.")
      .value("on_the_fly", CloverInverse::on_the_fly)
      .value("stored", CloverInverse::stored);
  nb::enum_<CloverKind>(module, "CloverKind",
                        "How the site term depends on C = -kappa csw sum gamma_mu gamma_nu F_mu,nu.")
      .value("standard", CloverKind::standard, "1 + C")
      .value("exponential", CloverKind::exponential, "exp(C)");
  nb::enum_<LinkCheck>(module, "LinkCheck", "Which links an operator takes.")
      .value("su3", LinkCheck::su3, "Those within 0.1 of SU(3).")
      .value("none", LinkCheck::none, "Any matrices.");
  bind_options<DiracParameters>(module, "The quarks and the form of a `CloverDirac`.");
}

}  // namespace

void bind_operators(nb::module_& module) {
  bind_dirac_parameters(module);
  using Operator = LinearOperator<double>;
  nb::class_<Operator, PythonOperator>(module, "LinearOperator",
                                       "What a solver needs of an operator. Derive from it, and define `apply`.")
      .def(nb::init<>())
      .def(
          "apply",
          [](const Operator& m, Spinors& out, const Spinors& in, bool adjoint) {
            built_in<PythonOperator>(m, "apply").apply(out, in, adjoint_if(adjoint));
          },
          "out"_a, "psi"_a, "adjoint"_a = false, "out = M psi, or M^dagger psi, for each member of a batch.");

  nb::class_<Dirac, Operator> type(
      module, "CloverDirac", nb::is_final(),
      "The Wilson, clover or twisted operator M = T - kappa H, or a Schur form of it. It follows its links.");
  def_with_options(
      type, "__init__", +[](DiracParameters quarks, Dirac* self, const Links& u) { new (self) Dirac(u, quarks); },
      "The operator on these links.", "u"_a);
  type.def(nb::init<const Links&, const DiracParameters&>(), "u"_a, "parameters"_a)
      .def_prop_ro("parameters", &Dirac::parameters, nb::rv_policy::copy, "Its quarks and its form.")
      .def_prop_ro("domain", &Dirac::domain, "The sites that `apply` acts on.")
      .def("set_parameters", &Dirac::set_parameters, "parameters"_a, "Changes the quarks, and keeps the links.")
      .def(
          "spinors",
          [](const Dirac& m, int batch) {
            SpinorOptions options = m.spinors();
            options.batch = batch;
            return Spinors(m.links().lattice(), options);
          },
          "batch"_a = 1, "A new field that `apply` acts on.")
      .def("hop", with_adjoint<&Dirac::hop>, "out"_a, "psi"_a, "adjoint"_a = false, "out = H psi")
      .def("apply_site_term", with_adjoint<&Dirac::apply_site_term>, "out"_a, "psi"_a, "adjoint"_a = false,
           "out = T psi")
      .def("apply_site_inverse", with_adjoint<&Dirac::apply_site_inverse>, "out"_a, "psi"_a, "adjoint"_a = false,
           "out = T^-1 psi")
      .def("log_det_action", &Dirac::log_det_action, "parity"_a.noconvert(),
           "-2 sum ln abs(det T(x)) over those sites.");
}

}  // namespace trefoil::python
