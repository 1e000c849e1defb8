#include "solver/bicgstab_kernels.hpp"

#include "field/vector_access.hpp"

namespace trefoil::detail {
namespace {

template <class V>
struct SumShadow {
  static constexpr LaunchShape shape = shapes::streaming;
  V shadow, v;

  TREFOIL_INLINE Array<double, 2> operator()(const typename V::Piece& x, int flavour) const {
    const auto inner = inner_product(shadow(x, flavour), v(x, flavour));
    return totals<typename V::Real>(x, inner.re, inner.im);
  }
};

template <class V, class Real = typename V::Real>
struct TakeHalfStep {
  static constexpr LaunchShape shape = shapes::streaming;
  V r, v;
  Complex<double> rho;
  const Complex<double>* sum;
  Complex<double>* on_host;

  TREFOIL_INLINE void operator()(const typename V::Piece& x, int flavour) const {
    auto s = r(x, flavour);
    const auto image = v(x, flavour);
    const Complex<double> alpha = rho * reciprocal(*sum);
    add_scaled(s, -Complex<Real>{static_cast<Real>(alpha.re), static_cast<Real>(alpha.im)}, image);
    r.store(x, flavour, s);
    if (flavour == 0 && r.is_first(x)) *on_host = *sum;
  }
};

template <class V>
struct SumStabiliser {
  static constexpr LaunchShape shape = shapes::streaming;
  V t, s, shadow;

  TREFOIL_INLINE Array<double, 8> operator()(const typename V::Piece& x, int flavour) const {
    const auto image = t(x, flavour);
    const auto residual = s(x, flavour);
    const auto probe = shadow(x, flavour);
    const auto ts = inner_product(image, residual);
    const auto shadow_s = inner_product(probe, residual);
    const auto shadow_t = inner_product(probe, image);
    return totals<typename V::Real>(x, ts.re, ts.im, norm2(image), norm2(residual), shadow_s.re, shadow_s.im,
                                    shadow_t.re, shadow_t.im);
  }
};

template <class V, class Real = typename V::Real>
struct TakeBiCgStabStep {
  static constexpr LaunchShape shape = shapes::streaming;
  typename V::Widened solution;
  V s, p, t, v;
  Complex<Real> alpha, omega, beta;

  TREFOIL_INLINE void operator()(const typename V::Piece& x, int flavour) const {
    auto sum = solution(x, flavour);
    auto residual = s(x, flavour);
    auto direction = p(x, flavour);
    add_scaled(sum, alpha, direction);
    add_scaled(sum, omega, residual);
    add_scaled(residual, -omega, t(x, flavour));
    add_scaled(direction, -omega, v(x, flavour));
    solution.store(x, flavour, sum);
    s.store(x, flavour, residual);
    p.store(x, flavour, residual + Complex<typename V::Lanes>{beta.re, beta.im} * direction);
  }
};

}  // namespace

void begin_half_step(Field& r, const Field& v, const Field& shadow, Scalar rho, Complex<double>* on_device,
                     Complex<double>* on_host) {
  with_vectors(r, [&]<class V>(const V&) {
    begin_sum<V>("trefoil::solver::bicgstab_alpha", r, SumShadow<V>{{reading(shadow)}, {reading(v)}}, on_device);
    for_pieces<V>("trefoil::solver::bicgstab_half_step", r,
                  TakeHalfStep<V>{{writing(r)}, {reading(v)}, complex_of<double>(rho), on_device, on_host});
  });
}

StabiliserSums stabiliser_sums(const Field& t, const Field& s, const Field& shadow) {
  const Array<double, 8> sums = with_vectors(s, [&]<class V>(const V&) {
    return sum_pieces<V>("trefoil::solver::bicgstab_sums", s,
                         SumStabiliser<V>{{reading(t)}, {reading(s)}, {reading(shadow)}});
  });
  return {{{sums[0], sums[1]}, sums[2], sums[3]}, {sums[4], sums[5]}, {sums[6], sums[7]}};
}

void take_bicgstab_step(Field& x, Field& s, Field& p, const Field& t, const Field& v, const BiCgStabFactors& factors) {
  with_vectors(s, [&]<class V>(const V&) {
    using Real = typename V::Real;
    for_pieces<V>("trefoil::solver::bicgstab_step", s,
                  TakeBiCgStabStep<V>{{writing(x)},
                                      {writing(s)},
                                      {writing(p)},
                                      {reading(t)},
                                      {reading(v)},
                                      complex_of<Real>(factors.alpha),
                                      complex_of<Real>(factors.omega),
                                      complex_of<Real>(factors.beta)});
  });
}

}  // namespace trefoil::detail
