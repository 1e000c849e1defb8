// Observables beyond the plaquette.
#include <numbers>

#include "field/launch.hpp"
#include "gauge/staples.hpp"
#include "trefoil/gauge/field_strength.hpp"
#include "trefoil/gauge/observables.hpp"

namespace trefoil {
namespace detail {
namespace {

struct Rectangles {
  static constexpr LaunchShape shape = shapes::staples;
  FullLinks u;

  TREFOIL_INLINE double operator()(const Site& x) const {
    double sum = 0;
    TREFOIL_NO_UNROLL
    for (int k = 0; k < 12; ++k) sum += rectangle_trace(u, x, k / 3, (k / 3 + 1 + k % 3) % 4);
    return sum;
  }
};

/// line(first slice) = the links across the block, times the next rank's `tail` if there is one.
struct ExtendLine {
  static constexpr LaunchShape shape = shapes::streaming;
  FullLinks u, tail, line;
  int mu, extent;

  TREFOIL_INLINE void operator()(const Site& x, int) const {
    if (x.coordinate(mu) != extent - 1) return;
    ColourMatrix<double> product = tail.location.even != nullptr ? tail(x + x.step(mu, 1)) : identity<double, 3>();
    for (int k = 0; k < extent; ++k) product = u(x + x.step(mu, -k), mu) * product;
    line.store(x + x.step(mu, 1 - extent), 0, product);
  }
};

struct TraceLine {
  static constexpr LaunchShape shape = shapes::streaming;
  FullLinks line;
  int mu;

  TREFOIL_INLINE Array<double, 2> operator()(const Site& x, int) const {
    const Complex<double> z = x.coordinate(mu) == 0 ? trace(line(x)) : Complex<double>{};
    return {z.re, z.im};
  }
};

/// -tr of F_xy F_zt - F_xz F_yt + F_xt F_yz, and of the sum of F^2, without the traces of F.
struct FieldSquares {
  static constexpr LaunchShape shape = shapes::streaming;
  AnyTensors f;

  TREFOIL_INLINE Array<double, 2> operator()(const Site& x, int plane) const {
    const ColourMatrix<double> a = to_matrix(su3_part(to_matrix(f(x, plane))));
    const ColourMatrix<double> dual = to_matrix(su3_part(to_matrix(f(x, 5 - plane))));
    return {(plane == 1 ? -1 : 1) * inner_product(a, dual).re, norm2(a) + norm2(dual)};
  }
};

}  // namespace
}  // namespace detail

using namespace detail;

template <FieldReal Real>
double rectangle(const GaugeField<Real>& u) {
  require_periodic(u.lattice(), "the mean rectangle");
  const Field links = full_links(u);
  const double sum =
      sum_stencil("trefoil::gauge::rectangle", u.lattice(), Rectangles{{reading(links, 1, "rectangle")}});
  return sum / (36 * static_cast<double>(u.lattice().volume()));
}

template <FieldReal Real>
std::complex<double> polyakov_loop(const GaugeField<Real>& u, int mu) {
  const Call call(u.lattice());
  require_direction(mu);
  if (mu == 3) require_periodic(u.lattice(), "the Polyakov loop in time");
  const Lattice& lattice = u.lattice();
  const Field links = full_links(u);
  Shape shape{links.data().format, 1};
  for (int nu = 0; nu < 4; ++nu) shape.radius[nu] = lattice.ranks()[nu] > 1 ? 1 : 0;
  const int extent = lattice.local_extents()[mu];
  std::optional<Field> line;
  for (int block = 0; block < lattice.ranks()[mu]; ++block) {
    Field longer(make_storage(lattice, shape, Lifetime::scratch));
    const Location tail = line ? reading(*line, 1, "polyakov_loop") : Location{};
    for_sites("trefoil::gauge::polyakov_line", {lattice},
              ExtendLine{{reading(links)}, {tail}, {writing(longer)}, mu, extent});
    line.emplace(std::move(longer));
  }
  // Each rank along mu now holds the same loops, started from its own first slice.
  const auto sum = reduce_sites("trefoil::gauge::polyakov_loop", {lattice}, TraceLine{{reading(*line)}, mu});
  return std::complex<double>(sum[0], sum[1]) * (extent / (3 * static_cast<double>(lattice.volume())));
}

template <FieldReal Real>
CloverObservables clover_observables(const GaugeField<Real>& u) {
  const Call call(u.lattice());
  TensorField<Real> f(make_storage(u.lattice(), {{Item::tensor, precision_of<Real>}, 6}, Lifetime::scratch));
  field_strength(f, u);
  const auto sums =
      reduce_sites("trefoil::gauge::field_squares", {u.lattice(), Parity::both, 3}, FieldSquares{{reading(f)}});
  return {sums[0] / (4 * std::numbers::pi * std::numbers::pi), sums[1] / static_cast<double>(u.lattice().volume())};
}

#define TREFOIL_INSTANTIATE(Real)                                            \
  template double rectangle(const GaugeField<Real>&);                        \
  template std::complex<double> polyakov_loop(const GaugeField<Real>&, int); \
  template CloverObservables clover_observables(const GaugeField<Real>&);
TREFOIL_INSTANTIATE(double)
TREFOIL_INSTANTIATE(float)
#undef TREFOIL_INSTANTIATE

}  // namespace trefoil
