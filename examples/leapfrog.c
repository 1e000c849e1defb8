/* One leapfrog step under the force of two flavours, through the C interface. The driver owns MPI. */
#include <stdio.h>
#include <trefoil/trefoil.h>

static void check(trefoil_status status) {
  if (status == TREFOIL_OK) return;
  fprintf(stderr, "%s\n", trefoil_message());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int argc, char** argv) {
  const trefoil_lattice_options shape = {.extents = {4, 4, 4, 8}};
  trefoil_quarks quarks = trefoil_default_quarks();
  quarks.kappa = 0.11;
  quarks.csw = 1.3;
  quarks.even_odd = TREFOIL_EVEN_ODD_ASYMMETRIC;
  const double dt = 0.01;
  trefoil_runtime* runtime = NULL;
  trefoil_lattice* lattice = NULL;
  trefoil_gauge* u = NULL;
  trefoil_momentum* p = NULL;
  trefoil_spinor* phi = NULL;
  trefoil_operator* m = NULL;

  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  check(trefoil_runtime_create(&runtime));
  check(trefoil_lattice_create(&lattice, MPI_COMM_WORLD, &shape));
  check(trefoil_gauge_create(&u, lattice)); /* then trefoil_gauge_read or trefoil_gauge_import */
  check(trefoil_momentum_create(&p, lattice));
  check(trefoil_spinor_create(&phi, lattice, TREFOIL_PARITY_EVEN));
  check(trefoil_operator_create(&m, u, &quarks));
  check(trefoil_momentum_draw_gaussian(p, 1));
  check(trefoil_draw_pseudofermion(phi, m, 1));

  trefoil_report before;
  trefoil_report after;
  double kinetic[2];
  check(trefoil_momentum_norm2(&kinetic[0], p));
  check(trefoil_two_flavour_force(p, -dt / 2, m, phi, NULL, &before));
  check(trefoil_gauge_update(u, dt, p));
  check(trefoil_two_flavour_force(p, -dt / 2, m, phi, NULL, &after));
  check(trefoil_momentum_norm2(&kinetic[1], p));
  const double delta_h = after.action - before.action + kinetic[1] - kinetic[0];
  printf("delta S = %.3g, delta H = %.3g\n", after.action - before.action, delta_h);

  trefoil_operator_destroy(m);
  trefoil_spinor_destroy(phi);
  trefoil_momentum_destroy(p);
  trefoil_gauge_destroy(u);
  trefoil_lattice_destroy(lattice);
  trefoil_runtime_destroy(runtime);
  MPI_Finalize();
  return delta_h * delta_h < 1e-4 ? 0 : 1;
}
