#include "field/launch.hpp"
#include "hmc/kernels.hpp"

namespace trefoil::detail {
namespace {

struct LinkDifference {
  static constexpr LaunchShape shape = shapes::streaming;
  AnyLinks u, v;

  TREFOIL_INLINE Array<double, 1> operator()(const Site& x, int mu) const { return {norm2(u(x, mu) - v(x, mu))}; }
};

}  // namespace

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
