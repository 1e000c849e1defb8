// A coarse operator from the driver's own vectors, compared with restriction, the fine operator and prolongation.
#include <cmath>
#include <cstdio>
#include <trefoil/trefoil.hpp>

using namespace trefoil;

double coarsening_error(const Communicator& world) {
  const Lattice lattice(world, {.extents = {4, 4, 4, 8}});
  GaugeField<float> u(lattice);
  draw_links(u, {.width = 0.4});  // or read_gauge(u, "file")
  const CloverDirac m(u, {.kappa = 0.125, .csw = 1.3});

  // One step of inverse iteration. Vectors from another code would come in through import_array.
  const int count = 6;
  SpinorField<float> vectors(lattice, {.batch = count});
  draw_gaussian(vectors, /*seed=*/2);
  solve(vectors, m, vectors, {.tolerance = 1e-3, .method = Method::bicgstab});

  const CoarseLattice blocks(lattice, {2, 2, 2, 2});
  const Transfer p(blocks, vectors);
  CoarseOperator<float> coarse(blocks, count);
  coarsen(coarse, m, p);  // coarse.download(CoarsePart::links) would give Y

  CoarseField<float> x(blocks, {.colours = count});
  draw_gaussian(x, /*seed=*/3);
  CoarseField<float> found(blocks, {.colours = count});
  coarse.apply(found, x);

  SpinorField<float> px(lattice);
  SpinorField<float> mpx(lattice);
  CoarseField<float> expected(blocks, {.colours = count});
  p.to_fine(px, x);
  m.apply(mpx, px);
  p.to_coarse(expected, mpx);
  axpby(found, -1, expected, 1);
  return std::sqrt(norm2(found) / norm2(expected));
}

int main(int argc, char** argv) {
  const Runtime runtime(argc, argv);
  const bool speak = runtime.world().rank() == 0;
  try {
    const double error = coarsening_error(runtime.world());
    if (speak) std::printf("relative error %.2g\n", error);
    return error < 1e-5 ? 0 : 1;
  } catch (const Error& error) {  // all ranks catch the same
    if (speak) std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
