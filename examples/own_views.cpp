// Two lattices on two execution-space instances, between kernels of this program's own and without a fence.
// On unit links with periodic boundaries, a constant spinor is an eigenvector of M with the eigenvalue 1 - 8 kappa.
#include <cmath>
#include <cstdio>
#include <trefoil/trefoil.hpp>
#include <trefoil/views.hpp>

using namespace trefoil;
using Space = Kokkos::DefaultExecutionSpace;

/// On a GPU, two streams.
std::array<Space, 2> two_instances() {
#if KOKKOS_VERSION >= 40000
  if (Space().concurrency() > 1) {
    const auto instances = Kokkos::Experimental::partition_space(Space(), 1, 1);
    return {instances[0], instances[1]};
  }
#endif
  return {};
}

struct Problem {
  Problem(const Communicator& comm, const Space& instance, double kappa)
      : lattice(comm, {.extents = {8, 8, 8, 8}, .execution_space = instance}),
        m(GaugeField<double>(lattice), {.kappa = kappa, .theta = periodic}) {}

  /// Only launches: this program's kernel, Trefoil's, and this program's again.
  void start() {
    const Kokkos::RangePolicy<Space> sites(execution_space(lattice), 0, lattice.local_volume());
    const FieldViews<double> in = own;
    Kokkos::parallel_for(
        "fill", sites, KOKKOS_LAMBDA(int n) { in(n % 2, n / 2, 0, 0) = 1; });

    m.apply(image, source);

    const FieldViews<const double> out = views_of(image);
    Kokkos::parallel_reduce(
        "sum", sites, KOKKOS_LAMBDA(int n, double& total) { total += out(n % 2, n / 2, 0, 0); }, sum);
  }

  [[nodiscard]] double eigenvalue() const {
    double total = 0;
    Kokkos::deep_copy(execution_space(lattice), total, sum);
    lattice.fence();
    return total / static_cast<double>(lattice.local_volume());
  }

  Lattice lattice;
  CloverDirac<double> m;
  FieldViews<double> own = allocate_views<SpinorField<double>>("source", lattice);
  SpinorField<double> source = field_over<SpinorField<double>>(lattice, own);  // no copy
  SpinorField<double> image{lattice};
  Kokkos::View<double> sum{"sum"};
};

bool find_eigenvalues(const Communicator& comm) {
  const std::array<Space, 2> instances = two_instances();
  std::array problems{Problem(comm, instances[0], 0.10), Problem(comm, instances[1], 0.12)};
  for (Problem& problem : problems) problem.start();  // on a GPU, the two overlap

  bool right = true;
  for (const Problem& problem : problems) {
    const double expected = 1 - 8 * problem.m.parameters().kappa;
    const double found = problem.eigenvalue();
    if (comm.rank() == 0) std::printf("eigenvalue %.12f, expected %.12f\n", found, expected);
    right = right && std::abs(found - expected) < 1e-12;
  }
  return right;
}

int main(int argc, char** argv) {
  const Runtime runtime(argc, argv);
  try {
    return find_eigenvalues(runtime.world()) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
