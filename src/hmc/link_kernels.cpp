#include "field/launch.hpp"
#include "hmc/kernels.hpp"

namespace trefoil::detail {
namespace {

struct AddMomentum {
  static constexpr LaunchShape shape = shapes::streaming;
  Momenta<double> p, q;
  double factor;

  TREFOIL_INLINE void operator()(const Site& x, int mu) const { p.store(x, mu, p(x, mu) + factor * q(x, mu)); }
};

struct LinkDifference {
  static constexpr LaunchShape shape = shapes::streaming;
  AnyLinks u, v;

  TREFOIL_INLINE Array<double, 1> operator()(const Site& x, int mu) const { return {norm2(u(x, mu) - v(x, mu))}; }
};

}  // namespace

void add_momentum(MomentumField<double>& p, double factor, const MomentumField<double>& q) {
  for_sites("trefoil::hmc::add_momentum", sites_of(p), AddMomentum{{writing(p)}, {reading(q)}, factor});
}

double largest_difference(const Field& u, const Field& v) {
  const LinkDifference kernel{{reading(u)}, {reading(v)}};
  return std::sqrt(reduce_sites<Reduction::max>("trefoil::hmc::link_difference", sites_of(u), kernel)[0]);
}

MomentumField<double> zero_momentum(const Lattice& lattice) {
  MomentumField<double> p(make_storage(lattice, {{Item::momentum, Precision::f64}, 4}, Lifetime::scratch));
  set_zero(p);
  return p;
}

}  // namespace trefoil::detail
