#include "trefoil/field/linear_algebra.hpp"

#include "field/launch.hpp"

namespace trefoil {
namespace detail {
namespace {

template <class Real>
Complex<Real> narrow(std::complex<double> z) {
  return {static_cast<Real>(z.real()), static_cast<Real>(z.imag())};
}

template <class Real>
struct Axpby {
  static constexpr LaunchShape shape = shapes::streaming;
  Complex<Real> a, b;
  Spinors<Real> x, y;

  TREFOIL_INLINE void operator()(const Site& site, int part) const {
    y.store(site, part, a * x(site, part) + b * y(site, part));
  }
};

template <class Real>
struct InnerProduct {
  static constexpr LaunchShape shape = shapes::streaming;
  Accessor<Item::spinor, Real, double> x, y;

  TREFOIL_INLINE Array<double, 2> operator()(const Site& site, int part) const {
    const Complex<double> z = inner_product(x(site, part), y(site, part));
    return {z.re, z.im};
  }
};

struct MomentumProduct {
  static constexpr LaunchShape shape = shapes::streaming;
  AnyMomenta p, q;

  TREFOIL_INLINE Array<double, 1> operator()(const Site& x, int mu) const {
    return {inner_product(to_matrix(p(x, mu)), to_matrix(q(x, mu))).re};
  }
};

}  // namespace
}  // namespace detail

using namespace detail;

template <FieldReal Real>
void axpby(std::complex<double> a, const SpinorField<Real>& x, std::complex<double> b, SpinorField<Real>& y) {
  require_same_sites("axpby", x, y);
  for_sites("trefoil::field::axpby", sites_of(y),
            Axpby<Real>{narrow<Real>(a), narrow<Real>(b), {reading(x)}, {writing(y)}});
}

template <FieldReal Real>
std::complex<double> inner_product(const SpinorField<Real>& x, const SpinorField<Real>& y) {
  require_same_sites("inner_product", x, y);
  const auto z =
      reduce_sites("trefoil::field::inner_product", sites_of(x), InnerProduct<Real>{{reading(x)}, {reading(y)}});
  return {z[0], z[1]};
}

template <FieldReal Real>
double norm2(const SpinorField<Real>& x) {
  return inner_product(x, x).real();
}

template <FieldReal Real>
double inner_product(const MomentumField<Real>& p, const MomentumField<Real>& q) {
  require_same_sites("inner_product", p, q);
  return reduce_sites("trefoil::field::momentum_product", sites_of(p), MomentumProduct{{reading(p)}, {reading(q)}})[0];
}

#define TREFOIL_INSTANTIATE(Real)                                                                                \
  template void axpby(std::complex<double>, const SpinorField<Real>&, std::complex<double>, SpinorField<Real>&); \
  template std::complex<double> inner_product(const SpinorField<Real>&, const SpinorField<Real>&);               \
  template double norm2(const SpinorField<Real>&);                                                               \
  template double inner_product(const MomentumField<Real>&, const MomentumField<Real>&);
TREFOIL_INSTANTIATE(double)
TREFOIL_INSTANTIATE(float)
#undef TREFOIL_INSTANTIATE

}  // namespace trefoil
