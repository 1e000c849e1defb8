#include "long_call.hpp"
#include "options.hpp"

namespace trefoil::python {
namespace {

struct HmcOnRanks {
  Hmc hmc;
  Communicator comm;
};

void bind_trajectory_reports(nb::module_& module) {
  bind_record<TermReport>(module, "TermReport", "The force and the cost of one term in one trajectory.",
                          Member{"name", &TermReport::name, "With a number, if an earlier term has the same."},
                          Member{"force_norm", &TermReport::force_norm, "The root of the mean of -tr F^2."},
                          Member{"iterations", &TermReport::iterations, "Of all its solves."},
                          Member{"seconds", &TermReport::seconds, "Without the force pass that it shares."});
  using T = TrajectoryReport;
  bind_record<T>(module, "TrajectoryReport", "The outcome of a trajectory.",
                 Member{"delta_h", &T::delta_h, "H at the end less H at the start."},
                 Member{"accepted", &T::accepted, "If not, the links are as they were."},
                 Member{"terms", &T::terms, "In the order of the levels."},
                 Member{"shared_force_seconds", &T::shared_force_seconds, "In the force pass that the terms share."},
                 Member{"seconds", &T::seconds, "In all."});
  bind_record<Irreversibility>(module, "Irreversibility", "What is left after a trajectory and its reverse.",
                               Member{"links", &Irreversibility::links, "The largest change of a link."},
                               Member{"delta_h", &Irreversibility::delta_h, "The change of H."});
}

void bind_trajectories(nb::module_& module) {
  nb::class_<HmcOnRanks>(module, "Hmc",
                         "Hybrid Monte Carlo. A trajectory depends on the links, the seed and its number.")
      .def(
          "__init__",
          [](HmcOnRanks* self, Links& u, const std::vector<IntegratorLevel>& levels, double length,
             std::optional<std::uint64_t> seed) {
            const LongCall call(u, "hmc");
            new (self) HmcOnRanks{Hmc(u, levels, {length, seed.value_or(fresh_seed()), LongCall::link_update}),
                                  u.lattice().communicator()};
          },
          "u"_a, "levels"_a, nb::kw_only(), "length"_a = HmcOptions{}.length, "seed"_a = nb::none(),
          "It moves `u`, on which the terms are built. The first level is the outermost. Without a seed, it draws one.")
      .def(
          "trajectory",
          [](HmcOnRanks& self, int number, bool metropolis) {
            const LongCall call(self.comm, "trajectory");
            return self.hmc.trajectory(number, metropolis ? Metropolis::yes : Metropolis::no);
          },
          "number"_a, nb::kw_only(), "metropolis"_a = true,
          "The number must differ from call to call. Any exception leaves the links as they were.")
      .def(
          "check_reversibility",
          [](HmcOnRanks& self, int number) {
            const LongCall call(self.comm, "reversibility");
            return self.hmc.check_reversibility(number);
          },
          "number"_a, "Runs that trajectory there and back, and then restores the links.")
      .def_prop_ro(
          "seed", [](const HmcOnRanks& self) { return self.hmc.seed(); }, "The one in use, which a restart needs.")
      .def_prop_ro(
          "term_names", [](const HmcOnRanks& self) { return self.hmc.term_names(); }, "As in the reports.")
      .def(
          "failed_links", [](const HmcOnRanks& self) { return self.hmc.failed_links(); }, nb::rv_policy::copy,
          nb::sig("def failed_links(self) -> GaugeField | None"), "The links at the moment of the last error, if any.");
  module.def("seed_for_start", seed_for_start, "seed"_a, "start"_a,
             "The seed for a new chain from these links, so that it cannot replay the chain that made them.");
}

TunedLevels watched_tune_levels(TuneOptions options, Links& u, const std::vector<TermPtr>& terms, double length) {
  LongCall call(u, "tuning");
  watch(options.progress, call, [](const std::string& text) { return std::pair(text, std::nullopt); });
  return tune_levels(u, terms, length, options);
}

void bind_tuning(nb::module_& module) {
  nb::enum_<Costs>(module, "Costs", "How a tuner learns what a term costs.")
      .value("timed", Costs::timed, "By the clock.")
      .value("counted", Costs::counted, "By `ActionTerm.work`, so that it always chooses the same.");
  bind_options<TuneOptions>(module, "What a tuner aims at, and how hard it tries.");
  bind_record<Forecast>(
      module, "Forecast", "What a tuner expects of its choices.",
      Member{"acceptance", &Forecast::acceptance, "Fitted to the delta H of real trajectories."},
      Member{"seconds", &Forecast::seconds, "Of a trajectory."},
      Member{"trajectories", &Forecast::trajectories, "How many ran with the final choices."},
      Member{"in_equilibrium", &Forecast::in_equilibrium, "If not, tune again after the thermalisation."});
  bind_record<TunedLevels>(module, "TunedLevels", "The result of `tune_levels`.",
                           Member{"levels", &TunedLevels::levels, "With the terms in them, ready for `Hmc`."},
                           Member{"forecast", &TunedLevels::forecast, "For those levels."});
  def_with_options(
      module, "tune_levels", watched_tune_levels,
      "The cheapest levels that reach the acceptance. The terms are the whole action, and are built on `u`.", "u"_a,
      "terms"_a, "length"_a = HmcOptions{}.length);
}

}  // namespace

void bind_hmc(nb::module_& module) {
  nb::enum_<Integrator>(module, "Integrator", "The reversible scheme of one time scale.")
      .value("leapfrog", Integrator::leapfrog, "Of second order, with 1 force a step.")
      .value("omelyan", Integrator::omelyan, "Of second order, with 2.")
      .value("omelyan4", Integrator::omelyan4, "Of fourth order, with 5.")
      .value("force_gradient", Integrator::force_gradient, "Of fourth order, with 3.");
  bind_options<IntegratorLevel>(module, "One level of a nested integrator.");
  bind_trajectory_reports(module);
  bind_trajectories(module);
  bind_tuning(module);
}

}  // namespace trefoil::python
