#include "trefoil/field/linear_algebra.hpp"

#include "field/launch.hpp"
#include "field/vectors.hpp"
#include "trefoil/core/error.hpp"
#include "trefoil/field/coarse_field.hpp"

namespace trefoil {
namespace detail {
namespace {

struct CombineMomenta {
  static constexpr LaunchShape shape = shapes::streaming;
  AnyMomenta p, q;
  double a, b;

  TREFOIL_FLAT void operator()(const WideSite<double>& x, int mu) const { q.store(x, mu, a * p(x, mu) + b * q(x, mu)); }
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
void axpby(CoarseField<Real>& y, std::complex<double> a, const CoarseField<Real>& x, std::complex<double> b) {
  check_axpby(a, x, b, y);
  combine(y, {{a, x}, {b, y}});
}

template <FieldReal Real>
std::complex<double> inner_product(const CoarseField<Real>& x, const CoarseField<Real>& y) {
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

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define TREFOIL_INSTANTIATE(F, Number)               \
  template void axpby(F&, Number, const F&, Number); \
  template Number inner_product(const F&, const F&);
// NOLINTEND(bugprone-macro-parentheses)
TREFOIL_INSTANTIATE(SpinorField<double>, Scalar)
TREFOIL_INSTANTIATE(SpinorField<float>, Scalar)
TREFOIL_INSTANTIATE(SpinorField<Fixed16>, Scalar)
TREFOIL_INSTANTIATE(CoarseField<double>, Scalar)
TREFOIL_INSTANTIATE(CoarseField<float>, Scalar)
TREFOIL_INSTANTIATE(MomentumField<double>, double)
TREFOIL_INSTANTIATE(MomentumField<float>, double)
#undef TREFOIL_INSTANTIATE

}  // namespace trefoil
