// The propagator from a point by multigrid, and its pion correlator.
#include <cstdio>
#include <trefoil/trefoil.hpp>

using namespace trefoil;

bool run(const Communicator& world) {
  const Lattice lattice(world, {.extents = {4, 4, 4, 8}});
  GaugeField<double> u(lattice);
  for (int sweep = 0; sweep < 20; ++sweep)
    heatbath_sweep(u, sweep, {.beta = 6, .seed = 1});  // or read_gauge(u, "file")

  const CloverDirac m(u, {.kappa = 0.13, .csw = 1.769, .even_odd = EvenOdd::symmetric});
  Multigrid multigrid(m, {.blocks = {{2, 2, 2, 2}}, .vectors = {8}});  // the defaults suit a real lattice

  SpinorField<double> sources(lattice, {.batch = 12});
  SpinorField<double> propagator(lattice, {.batch = 12});
  set_point_source(sources, {0, 0, 0, 0});
  const SolverReport report = solve_dirac(propagator, m, sources, {.multigrid = &multigrid});
  const std::vector<double> pion = time_slice_norm2(propagator);

  if (world.rank() == 0) {
    std::printf("%d iterations, residual %.2g\n", report.iterations, report.residual);
    for (std::size_t t = 0; t < pion.size(); ++t) std::printf("%zu %.6e\n", t, pion[t]);
  }
  return pion[0] > pion[1] && pion[1] > pion[2] && pion[2] > 0;
}

int main(int argc, char** argv) {
  const Runtime runtime(argc, argv);
  try {
    return run(runtime.world()) ? 0 : 1;
  } catch (const Error& error) {  // all ranks catch the same
    if (runtime.world().rank() == 0) std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
