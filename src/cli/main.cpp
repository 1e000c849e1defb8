#include <csignal>
#include <cstdio>

#include "commands.hpp"
#include "trefoil/core/build.hpp"
#include "trefoil/core/error.hpp"
#include "trefoil/core/runtime.hpp"
#include "trefoil/exec/gpus.hpp"

namespace {

using namespace trefoil::cli;

void complain(const std::exception& error) { std::fprintf(stderr, "trefoil: %s\n", error.what()); }

Report dispatch(const trefoil::Communicator& comm, const Arguments& arguments, Status& status) {
  switch (arguments.command) {
    case Command::info: return run_info(comm, arguments);
    case Command::convert: return run_convert(comm, arguments);
    case Command::force: return run_force(comm, arguments);
    case Command::solve: return run_solve(comm, arguments);
    case Command::check: return run_check(comm, arguments);
    case Command::heatbath: return run_heatbath(comm, arguments);
    case Command::hmc: return run_hmc(comm, arguments, status);
    case Command::flow: return run_flow(comm, arguments);
    case Command::mesons: return run_mesons(comm, arguments);
    case Command::spectrum: return run_spectrum(comm, arguments);
    case Command::reweight: return run_reweight(comm, arguments);
    case Command::measure: return run_measure(comm, arguments, status);
    case Command::tune: return run_tune(comm, arguments);
  }
  return {};
}

Status run(int argc, char** argv, bool speak) {
  const auto parsed = parse_arguments(argc, argv, speak);
  int status = std::holds_alternative<Status>(parsed) ? std::get<Status>(parsed) : -1;
  MPI_Allreduce(MPI_IN_PLACE, &status, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  if (status >= 0) return static_cast<Status>(status);
  const auto& arguments = std::get<Arguments>(parsed);
  try {
    if (arguments.dry_run_ranks) {  // it needs no GPU
      const Report report = run_dry(trefoil::Communicator(MPI_COMM_WORLD), arguments);
      if (speak) print(report, arguments.json);
      return done;
    }
    const trefoil::Runtime runtime;
    if (trefoil::shares_gpu_needlessly(runtime.world()))
      warn(runtime.world(), "ranks share a GPU while another is idle; give each its own, as by CUDA_VISIBLE_DEVICES");
    Status end = done;
    const Report report = dispatch(runtime.world(), arguments, end);
    if (speak) print(report, arguments.json);
    require_passed(report);
    return end;
  } catch (const trefoil::Error& error) {
    if (speak) complain(error);
    return failed;
  }
}

bool needs_gpu(int argc, char** argv) {
  if (!trefoil::build_info().on_gpu) return false;
  const auto parsed = parse_arguments(argc, argv, false);
  return std::holds_alternative<Arguments>(parsed) && !std::get<Arguments>(parsed).dry_run_ranks;
}

}  // namespace

// A Runtime chooses the GPU before it starts MPI. Without one, MPI starts alone, so that help and usage errors are
// printed once and need no GPU.
int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file sizes is then an error like a full disk
  std::optional<trefoil::Runtime> on_gpu;
  int provided = 0;
  try {
    if (needs_gpu(argc, argv)) on_gpu.emplace();
  } catch (const std::exception& error) {
    complain(error);
    return failed;
  }
  if (!on_gpu) MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  try {
    const Status status = run(argc, argv, rank == 0);
    if (!on_gpu) MPI_Finalize();
    return status;
  } catch (const std::exception& error) {  // not agreed between the ranks, so the others may be waiting
    complain(error);
    return MPI_Abort(MPI_COMM_WORLD, failed);
  }
}
