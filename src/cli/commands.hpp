#pragma once

#include "arguments.hpp"
#include "links.hpp"
#include "report.hpp"

namespace trefoil::cli {

/// The force of two flavours on the thin links, against a finite difference of their action.
Check check_force(const LoadedOperator& quarks, const SpinorField<double>& phi, const MomentumField<double>& force,
                  const SolverOptions& solver);

Report run_info(const Communicator& comm, const Arguments& arguments);
Report run_convert(const Communicator& comm, const Arguments& arguments);
Report run_force(const Communicator& comm, const Arguments& arguments);
Report run_solve(const Communicator& comm, const Arguments& arguments);
Report run_check(const Communicator& comm, const Arguments& arguments);
Report run_heatbath(const Communicator& comm, const Arguments& arguments);
/// These two may set the status to `out_of_time`.
Report run_hmc(const Communicator& comm, const Arguments& arguments, Status& status);
Report run_measure(const Communicator& comm, const Arguments& arguments, Status& status);
Report run_dry(const Communicator& comm, const Arguments& arguments);
Report run_flow(const Communicator& comm, const Arguments& arguments);
Report run_mesons(const Communicator& comm, const Arguments& arguments);
Report run_spectrum(const Communicator& comm, const Arguments& arguments);
Report run_reweight(const Communicator& comm, const Arguments& arguments);
Report run_tune(const Communicator& comm, const Arguments& arguments);

}  // namespace trefoil::cli
