#include "trefoil/ensemble/tune.hpp"

#include "commands.hpp"
#include "links.hpp"

namespace trefoil::cli {

Report run_tune(const Communicator& comm, const Arguments& arguments) {
  const RunFile run(comm, arguments.run_file, RunFileUse::tuning);
  Forecast forecast;
  {
    Progress progress(comm, arguments.verbose);
    TuneOptions options = arguments.tune;
    options.progress = [&](const std::string& text) { progress.show(text); };
    forecast = tune_run(comm, run, arguments.out, options, chain_options(comm, arguments));
  }
  if (!forecast.in_equilibrium) {
    warn(comm, "the links are far from equilibrium, so the steps are safe but slow; after the thermalisation, tune " +
                   arguments.run_file + " again");
  } else if (forecast.acceptance < arguments.tune.acceptance) {
    warn(comm, "the steps that the run file fixes do not reach the acceptance");
  }
  return {{"acceptance", forecast.acceptance},
          {"seconds", forecast.seconds},
          {"trajectories", forecast.trajectories},
          {"links", forecast.in_equilibrium ? "in equilibrium" : "far from equilibrium"}};
}

}  // namespace trefoil::cli
