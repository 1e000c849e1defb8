// Kernels of one's own: the Wilson gauge force, and the plaquette that it is the derivative of.
#include <cmath>
#include <cstdio>
#include <trefoil/kernels.hpp>
#include <trefoil/trefoil.hpp>

namespace tk = trefoil::kernels;

/// The three links that close the plaquette of U_mu(x) in the direction of nu.
KOKKOS_INLINE_FUNCTION tk::ColourMatrix staple_above(const tk::Site& x, const tk::Links& u, int mu, int nu) {
  return u(x + x.step(mu, 1), nu) * dagger(u(x, nu) * u(x + x.step(nu, 1), mu));
}

struct Plaquettes {
  KOKKOS_FUNCTION double operator()(const tk::Site& x, const tk::Links& u) const {
    double sum = 0;
    for (int mu = 0; mu < 4; ++mu) {
      for (int nu = 0; nu < mu; ++nu) sum += trace(u(x, mu) * staple_above(x, u, mu, nu)).re / 3;
    }
    return sum;
  }
};

/// Of the action -beta sum Re tr P / 3.
struct GaugeForce {
  double beta;

  KOKKOS_FUNCTION void operator()(const tk::Site& x, const tk::WritableMomenta& f, const tk::Links& u) const {
    for (int mu = 0; mu < 4; ++mu) {
      tk::ColourMatrix staples{};
      for (int nu = 0; nu < 4; ++nu) {
        if (nu == mu) continue;
        const auto below = x + x.step(nu, -1);
        staples =
            staples + staple_above(x, u, mu, nu) + dagger(u(below, mu) * u(below + x.step(mu, 1), nu)) * u(below, nu);
      }
      f.store(x, mu, beta / 6 * (u(x, mu) * staples));
    }
  }
};

/// The slope of the action by a finite difference, over that by the force.
double slope_ratio(const trefoil::Communicator& world) {
  const trefoil::Lattice lattice(world, {.extents = {4, 4, 4, 8}});
  trefoil::GaugeField<double> u(lattice, {.format = trefoil::LinkFormat::reals12});
  trefoil::draw_links(u, {.width = 0.4});

  const double beta = 6;
  const auto all = trefoil::Parity::both;
  const auto action = [&] {
    return -beta * tk::sum_over_sites("plaquettes", lattice, all, Plaquettes{}, tk::reads(u, 1));
  };
  trefoil::MomentumField<double> f(lattice);
  tk::for_each_site("gauge force", lattice, all, GaugeForce{beta}, tk::writes(f), tk::reads(u, 1));

  // Along U -> exp(eps F) U, the action has the slope -2 sum tr F^2.
  const double eps = 1e-5;
  trefoil::update_links(u, eps, f);
  const double ahead = action();
  trefoil::update_links(u, -2 * eps, f);
  return (ahead - action()) / (2 * eps) / (2 * trefoil::norm2(f));
}

int main(int argc, char** argv) {
  const trefoil::Runtime runtime(argc, argv);
  const bool speak = runtime.world().rank() == 0;
  try {
    const double ratio = slope_ratio(runtime.world());
    if (speak) std::printf("finite difference / force = %.8f\n", ratio);
    return std::abs(ratio - 1) < 1e-6 ? 0 : 1;
  } catch (const trefoil::Error& error) {  // all ranks catch the same
    if (speak) std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
