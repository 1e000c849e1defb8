#include "trefoil/hmc/tune.hpp"

#include "core/collective.hpp"
#include "core/fail.hpp"
#include "hmc/trials.hpp"

namespace trefoil {

TunedLevels tune_levels(GaugeField<double>& u, const std::vector<TermPtr>& terms, double length,
                        const TuneOptions& options) {
  using namespace detail;
  check_tune_options(u.lattice().communicator(), options, length);
  agree(u.lattice().communicator(), [&] {
    if (terms.empty()) fail("tuning: there are no terms");
  });
  TunedLevels tuned;
  keeping_links(u, [&] {
    const Hmc checked(u, {{.terms = terms}});  // refuses terms and links as a chain would, and projects the links
    std::vector<TermProfile> profiles;
    bool in_equilibrium = false;
    keeping_links(u, [&] {
      show(options, "measuring the forces");
      Probe probe(u, terms, options.costs);
      profiles = probe.profiles(terms);
      in_equilibrium = probe.in_equilibrium();
    });
    std::optional<TestedPlan> tested = test_plans(u, terms, profiles, {length}, options, in_equilibrium);
    if (!tested) tested = test_plans(u, terms, profiles, {length}, options, false);
    tuned = {tested->plan.with_terms(terms), tested->forecast};
  });
  return tuned;
}

}  // namespace trefoil
