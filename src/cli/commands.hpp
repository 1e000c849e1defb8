#pragma once

#include "cli/arguments.hpp"
#include "cli/report.hpp"
#include "trefoil/io/gauge_file.hpp"

namespace trefoil::cli {

struct LoadedGauge {
  GaugeField<double> u;
  GaugeFileReport file;
};

/// The gauge file that the arguments name, or the built-in field. Warns of what is odd about a file.
LoadedGauge load_gauge(const Communicator& comm, const Arguments& arguments);

Report run_info(const Communicator& comm, const Arguments& arguments);
Report run_convert(const Communicator& comm, const Arguments& arguments);
Report run_force(const Communicator& comm, const Arguments& arguments);
Report run_solve(const Communicator& comm, const Arguments& arguments);
Report run_heatbath(const Communicator& comm, const Arguments& arguments);
Report run_hmc(const Communicator& comm, const Arguments& arguments);

}  // namespace trefoil::cli
