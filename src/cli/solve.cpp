#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/solver.hpp"
#include "field/host_array.hpp"
#include "trefoil/trefoil.hpp"

namespace trefoil::cli {
namespace {

constexpr int batch = 4;  // sources solved together: they share the links, at a third of the memory of all 12

/// The unit vectors `first` and following, at one site.
void set_point_sources(SpinorField<double>& b, const Coordinates& point, int first) {
  const Lattice& lattice = b.lattice();
  detail::HostValues values = detail::room_for_slices(b, lattice.local_extents()[3]);
  std::size_t site = 0;
  bool here = true;
  for (int mu = 3; mu >= 0; --mu) {
    const int x = point[mu] - lattice.origin()[mu];
    here = here && x >= 0 && x < lattice.local_extents()[mu];
    site = site * lattice.local_extents()[mu] + x;
  }
  for (int i = 0; here && i < batch; ++i) values[(site * batch + i) * 12 + first + i] = 1;
  b.upload(values);
}

void require_inside(const Lattice& lattice, const Coordinates& point) {
  for (int mu = 0; mu < 4; ++mu) {
    if (point[mu] < lattice.extents()[mu]) continue;
    throw Error(fmt::format("--point has {} = {}, beyond the extent {}", "xyzt"[mu], point[mu], lattice.extents()[mu]));
  }
}

Report solve_point(const CloverDirac<double>& m, const Coordinates& point, const Arguments& arguments) {
  const Lattice& lattice = m.links().lattice();
  require_inside(lattice, point);
  Solver solver(m, arguments);
  SpinorField<double> b(lattice, {.batch = batch});
  SpinorField<double> x(lattice, {.batch = batch});
  const int slices = lattice.extents()[3];
  std::vector<double> pion(slices);
  SolverReport worst;
  for (int first = 0; first < 12; first += batch) {
    set_point_sources(b, point, first);
    const std::string label = fmt::format("sources {} to {} of 12", first + 1, first + batch);
    const SolverReport solved = solve_dirac(x, m, b, solver.options(label));
    worst = {std::max(worst.iterations, solved.iterations), std::max(worst.residual, solved.residual)};
    const std::vector<std::complex<double>> values = x.download();
    const std::size_t per_slice = values.size() / lattice.local_extents()[3];
    for (std::size_t k = 0; k < values.size(); ++k) {
      pion[(k / per_slice + lattice.origin()[3] - point[3] + slices) % slices] += std::norm(values[k]);
    }
  }
  MPI_Allreduce(MPI_IN_PLACE, pion.data(), slices, MPI_DOUBLE, MPI_SUM, lattice.communicator().handle());
  Report report{{"iterations", worst.iterations}, {"residual", worst.residual}};
  solver.describe(report);
  report.emplace_back("pion", pion);
  return report;
}

}  // namespace

Report run_solve(const Communicator& comm, const Arguments& arguments) {
  const CloverDirac m(load_gauge(comm, arguments).u, arguments.dirac);
  if (arguments.point) return solve_point(m, *arguments.point, arguments);
  SpinorField<double> x(m.links().lattice());
  read_npy(x, arguments.source);
  Solver solver(m, arguments);
  const SolverReport solved = solve_dirac(x, m, x, solver.options("solve"));
  if (!arguments.out.empty()) write_npy(arguments.out, x);
  Report report{{"iterations", solved.iterations}, {"residual", solved.residual}};
  solver.describe(report);
  return report;
}

}  // namespace trefoil::cli
