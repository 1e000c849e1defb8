// What a term that is written in Python sees.
#include "long_call.hpp"
#include "subclass.hpp"

namespace trefoil::python {
namespace {

/// An ActionSum of Python's own, or one that is lent to a term for one call.
struct HeldSum {
  std::shared_ptr<ActionSum> sum;

  [[nodiscard]] ActionSum& get() const {
    if (!sum) throw Error("this ActionSum was lent to add_action, and that call has ended");
    return *sum;
  }
};

/// Unlike a ForceAccumulator, it puts nothing off, since Python may change or free its vectors at any time.
struct ForceAtOnce {
  ForceAtOnce(const Momenta& momentum, double factor, double looser)
      : p(std::make_shared<Momenta>(momentum.data())), coefficient(factor), slack(looser) {}

  void add(ActionTerm& term, double factor) const {
    ForceAccumulator force(*p, slack);
    force.add(term, coefficient * factor);
    force.finish();
  }

  void add(const std::function<void(ForceAccumulator&)>& work) const {
    struct OneForce final : ActionTerm {
      const std::function<void(ForceAccumulator&)>* work = nullptr;
      [[nodiscard]] std::string name() const override { return "force"; }
      void add_action(ActionSum&) override { throw Error("a force has no action of its own"); }
      void add_force(ForceAccumulator& force) override { (*work)(force); }
    } term;
    term.work = &work;
    add(term, 1);
  }

  std::shared_ptr<Momenta> p;  ///< shares the storage of the caller's
  double coefficient;
  double slack;
};

class PythonTerm final : public ActionTerm {
 public:
  [[nodiscard]] std::string name() const override { return ask<std::string>("name"); }
  [[nodiscard]] std::int64_t iterations() const override { return ask<std::int64_t>("iterations"); }
  [[nodiscard]] double work() const override { return ask<double>("work"); }
  void refresh(std::uint64_t seed) override {
    LongCall::call_python([&] { call_method<ActionTerm>(*this, "refresh", seed); });
  }
  void add_action(ActionSum& sum) override {
    const auto held = std::make_shared<HeldSum>();
    // It owns nothing, and takes the sum back however the call ends.
    const std::shared_ptr<void> loan(nullptr, [&](void*) { held->sum.reset(); });
    held->sum = {&sum, [](ActionSum*) {}};
    tell("add_action", held);
  }
  void add_force(ForceAccumulator& force) override {
    tell("add_force", ForceAtOnce(force.momentum(), force.coefficient(), force.slack()));
  }

 private:
  template <class Result>
  Result ask(const char* method) const {
    Result result{};
    LongCall::call_python([&] {
      if (!nb::try_cast(call_method<ActionTerm>(*this, method), result))
        throw nb::type_error((std::string("a term's ") + method + "() has returned the wrong type").c_str());
    });
    return result;
  }

  /// A result that was returned would be lost, and the chain would sample another action.
  template <class Argument>
  void tell(const char* method, const Argument& argument) const {
    LongCall::call_python([&] {
      if (!call_method<ActionTerm>(*this, method, argument).is_none())
        throw nb::type_error((std::string(method) + " must add to its argument, and return nothing").c_str());
    });
  }
};

bool is_in_python(const ActionTerm& term) { return dynamic_cast<const PythonTerm*>(&term) != nullptr; }

void bind_action_sum(nb::module_& module) {
  nb::class_<HeldSum>(module, "ActionSum", "An action that is kept site by site, so that delta H keeps its digits.")
      .def(
          "__init__",
          [](HeldSum* self, const Lattice& lattice) { new (self) HeldSum{std::make_shared<ActionSum>(lattice)}; },
          "lattice"_a, "Zero.")
      .def(
          "add", [](const HeldSum& s, double action) { s.get().add(action); }, "action"_a,
          "S += action, a number that all ranks agree on.")
      .def(
          "add", [](const HeldSum& s, double c, const Spinors& y, const Spinors& x) { s.get().add(c, y, x); },
          "coefficient"_a, "y"_a, "x"_a, "S += coefficient Re y^dagger x")
      .def(
          "add_log_det",
          [](const HeldSum& s, const Dirac& m, double c, Parity parity) {
            s.get().add_log_det(m, {c, parity});
          },
          "m"_a, "coefficient"_a, "parity"_a.noconvert(), "S += coefficient times `m.log_det_action(parity)`")
      .def(
          "value", [](const HeldSum& s) { return s.get().value(); }, "The total over the whole lattice.");
}

void bind_force_accumulator(nb::class_<ForceAtOnce>& type) {
  type.def(
          "__init__", [](ForceAtOnce* self, const Momenta& p) { new (self) ForceAtOnce(p, 1, 1); }, "p"_a,
          "It adds to `p`, and does not clear it.")
      .def_ro("coefficient", &ForceAtOnce::coefficient, "The factor of the force. The methods apply it themselves.")
      .def_ro("slack", &ForceAtOnce::slack, "This force may have so many times the usual error.")
      .def_ro("momentum", &ForceAtOnce::p, "For a term that adds its force itself, times `coefficient`.")
      .def("add", nb::overload_cast<ActionTerm&, double>(&ForceAtOnce::add, nb::const_), "term"_a, "coefficient"_a,
           "Adds that many times the force of a term.")
      .def(
          "add_bilinear",
          [](const ForceAtOnce& f, const SmearedLinks& links, const Dirac& m, const VectorPair<double>& pair) {
            f.add([&](ForceAccumulator& force) { force.add_bilinear(links, m, pair); });
          },
          "links"_a, "m"_a, "pair"_a, "The force of the pair, with its vectors held fixed. `m` is built on `links`.")
      .def(
          "add_pseudofermion",
          [](const ForceAtOnce& f, const SmearedLinks& links, const Dirac& m, const Spinors& x) {
            f.add([&](ForceAccumulator& force) { force.add_pseudofermion(links, m, x); });
          },
          "links"_a, "m"_a, "x"_a, "The force of phi^dagger (M^dagger M + shift)^-1 phi, from its solution x.")
      .def(
          "add_log_det",
          [](const ForceAtOnce& f, const SmearedLinks& links, const Dirac& m, double c, Parity parity) {
            f.add([&](ForceAccumulator& force) { force.add_log_det(links, m, {c, parity}); });
          },
          "links"_a, "m"_a, "coefficient"_a, "parity"_a.noconvert(),
          "That many times the force of `m.log_det_action(parity)`.");
}

}  // namespace

void bind_term_interface(nb::module_& module) {
  bind_action_sum(module);
  nb::class_<ForceAtOnce> accumulator(module, "ForceAccumulator", "Adds the forces of terms to a momentum, at once.");
  nb::class_<ActionTerm, PythonTerm>(module, "ActionTerm",
                                     "A part of the action. Derive from it, and define `add_action` and `add_force`.")
      .def(nb::init<>())
      .def(
          "name",
          [](const ActionTerm& term) {
            return is_in_python(term) ? nb::cast<std::string>(nb::find(term).type().attr("__name__")) : term.name();
          },
          "For reports and messages. By default, that of your class.")
      .def(
          "refresh",
          [](ActionTerm& term, std::uint64_t seed) {
            if (!is_in_python(term)) term.refresh(seed);
          },
          "seed"_a, "Starts a trajectory: draws any pseudofermion.")
      .def(
          "add_action",
          [](ActionTerm& term, const HeldSum& s) { built_in<PythonTerm>(term, "add_action").add_action(s.get()); },
          "action"_a, "Adds its action on the present links.")
      .def(
          "add_force",
          [](ActionTerm& term, const ForceAtOnce& force) { force.add(built_in<PythonTerm>(term, "add_force"), 1); },
          "force"_a, "Adds its force, times `force.coefficient`.")
      .def(
          "iterations", [](const ActionTerm& term) { return is_in_python(term) ? 0 : term.iterations(); },
          "Those of all its solves so far.")
      .def(
          "work", [](const ActionTerm& term) { return is_in_python(term) ? 0 : term.work(); },
          "Its cost so far, in iterations of CG. Only a tuner with `Costs.counted` needs it.");
  bind_force_accumulator(accumulator);
}

}  // namespace trefoil::python
