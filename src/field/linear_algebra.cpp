#include "trefoil/field/linear_algebra.hpp"

#include "field/blas.hpp"
#include "field/launch.hpp"
#include "trefoil/core/error.hpp"

namespace trefoil {
namespace detail {
namespace {

struct CombineMomenta {
  static constexpr LaunchShape shape = shapes::streaming;
  AnyMomenta p, q;
  double a, b;

  TREFOIL_INLINE void operator()(const Site& x, int mu) const { q.store(x, mu, a * p(x, mu) + b * q(x, mu)); }
};

struct MomentumProduct {
  static constexpr LaunchShape shape = shapes::streaming;
  AnyMomenta p, q;

  TREFOIL_INLINE Array<double, 1> operator()(const Site& x, int mu) const {
    return {inner_product(to_matrix(p(x, mu)), to_matrix(q(x, mu))).re};
  }
};

void check_axpby(Scalar a, const Field& x, Scalar b, const Field& y) {
  require_same_sites("axpby", x, y);
  if (!std::isfinite(std::abs(a)) || !std::isfinite(std::abs(b))) throw Error("axpby: a coefficient is not finite");
}

}  // namespace
}  // namespace detail

using namespace detail;

template <FieldStorage Stored>
void axpby(SpinorField<Stored>& y, std::complex<double> a, const SpinorField<Stored>& x, std::complex<double> b) {
  check_axpby(a, x, b, y);
  combine(y, {{a, x}, {b, y}});
}

template <FieldStorage Stored>
std::complex<double> inner_product(const SpinorField<Stored>& x, const SpinorField<Stored>& y) {
  require_same_sites("inner_product", x, y);
  return products(x, y).inner;
}

template <FieldReal Real>
void axpby(MomentumField<Real>& q, double a, const MomentumField<Real>& p, double b) {
  check_axpby(a, p, b, q);
  for_sites("trefoil::field::combine_momenta", sites_of(q), CombineMomenta{{reading(p)}, {writing(q)}, a, b});
}

template <FieldReal Real>
double inner_product(const MomentumField<Real>& p, const MomentumField<Real>& q) {
  require_same_sites("inner_product", p, q);
  return reduce_sites("trefoil::field::momentum_product", sites_of(p), MomentumProduct{{reading(p)}, {reading(q)}})[0];
}

#define TREFOIL_INSTANTIATE(Stored)                                                                                  \
  template void axpby(SpinorField<Stored>&, std::complex<double>, const SpinorField<Stored>&, std::complex<double>); \
  template std::complex<double> inner_product(const SpinorField<Stored>&, const SpinorField<Stored>&);
TREFOIL_INSTANTIATE(double)
TREFOIL_INSTANTIATE(float)
TREFOIL_INSTANTIATE(Fixed16)
#undef TREFOIL_INSTANTIATE
template void axpby(MomentumField<double>&, double, const MomentumField<double>&, double);
template void axpby(MomentumField<float>&, double, const MomentumField<float>&, double);
template double inner_product(const MomentumField<double>&, const MomentumField<double>&);
template double inner_product(const MomentumField<float>&, const MomentumField<float>&);

}  // namespace trefoil
