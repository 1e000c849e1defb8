#include "solver.hpp"

#include <fmt/core.h>

#include "outputs.hpp"
#include "trefoil/io/vector_file.hpp"

namespace trefoil::cli {

Solver::Solver(const CloverDirac<double>& m, const Arguments& arguments)
    : options_(arguments.solver), progress_(m.links().lattice().communicator(), arguments.verbose) {
  if (!arguments.use_multigrid) return;
  const Lattice& lattice = m.links().lattice();
  const double start = MPI_Wtime();
  if (arguments.load_vectors.empty()) {
    const MultigridPlan plan = plan_multigrid(lattice, arguments.multigrid);
    progress_.show(
        fmt::format("multigrid: setting up {} levels in about {} MB", plan.levels.size() + 1, plan.bytes / 1000000));
    multigrid_.emplace(m, arguments.multigrid);
  } else {
    multigrid_.emplace(m, read_vectors(lattice, arguments.load_vectors), arguments.multigrid);
  }
  setup_seconds_ = MPI_Wtime() - start;
  if (arguments.save_vectors.empty()) return;
  write_vectors(replaceable(lattice.communicator(), arguments.save_vectors, arguments), multigrid_->vectors());
}

SolverOptions Solver::options(const std::string& label) {
  SolverOptions options = progress_.watching(options_, label);
  if (multigrid_) options.multigrid = &*multigrid_;
  return options;
}

void Solver::describe(Report& report) const {
  if (!multigrid_) return;
  std::vector<Coordinates> blocks;
  std::vector<int> vectors;
  for (const MultigridLevel& level : multigrid_->plan().levels) {
    blocks.push_back(level.block);
    vectors.push_back(level.vectors);
  }
  report.insert(report.end(), {{"blocks", blocks},
                               {"vectors", vectors},
                               {"multigrid_bytes", static_cast<double>(multigrid_->plan().bytes)},
                               {"setup_seconds", setup_seconds_}});
}

}  // namespace trefoil::cli
