// One leapfrog step with two flavours of clover quarks. Energy is conserved up to the cube of the step.
#include <cmath>
#include <cstdio>
#include <trefoil/trefoil.hpp>

double leapfrog_step(const trefoil::Communicator& world) {
  const trefoil::Lattice lattice(world, {.extents = {4, 4, 4, 8}});
  trefoil::GaugeField<double> u(lattice);
  trefoil::draw_links(u, {.width = 0.4});  // or trefoil::read_gauge(u, "file")

  const trefoil::CloverDirac m(u, {.kappa = 0.125, .csw = 1.3, .even_odd = trefoil::EvenOdd::asymmetric});
  trefoil::SpinorField<double> phi(lattice, {.parity = m.domain()});
  trefoil::MomentumField<double> p(lattice);
  trefoil::draw_pseudofermion(phi, m, /*seed=*/2);
  trefoil::draw_gaussian(p, /*seed=*/3);

  const double dt = 0.01;
  double delta_h = -trefoil::norm2(p);
  delta_h -= trefoil::two_flavour_force(p, m, phi, {.coefficient = -dt / 2}).action;
  trefoil::update_links(u, dt, p);  // m follows its links
  delta_h += trefoil::two_flavour_force(p, m, phi, {.coefficient = -dt / 2}).action;
  return delta_h + trefoil::norm2(p);
}

int main(int argc, char** argv) {
  const trefoil::Runtime runtime(argc, argv);
  const bool speak = runtime.world().rank() == 0;
  try {
    const double delta_h = leapfrog_step(runtime.world());
    if (speak) std::printf("delta H = %.3g\n", delta_h);
    return std::abs(delta_h) < 1e-3 ? 0 : 1;
  } catch (const trefoil::Error& error) {  // all ranks catch the same
    if (speak) std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
