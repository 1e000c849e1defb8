#include "solver/bicgstab_kernels.hpp"

#include "field/launch.hpp"

namespace trefoil::detail {
namespace {

template <class Stored>
struct SumShadow {
  static constexpr LaunchShape shape = shapes::streaming;
  Spinors<Stored> shadow, v;

  TREFOIL_INLINE Array<double, 2> operator()(const Site& x, int) const {
    const auto inner = inner_product(shadow(x), v(x));
    return {inner.re, inner.im};
  }
};

template <class Stored, class Real = Computed<Stored>>
struct TakeHalfStep {
  static constexpr LaunchShape shape = shapes::streaming;
  Spinors<Stored> r, v;
  Complex<double> rho;
  const Complex<double>* sum;
  Complex<double>* on_host;

  TREFOIL_INLINE void operator()(const Site& x, int) const {
    auto s = r(x);
    const auto image = v(x);
    const Complex<double> alpha = rho * reciprocal(*sum);
    add_scaled(s, -Complex<Real>{static_cast<Real>(alpha.re), static_cast<Real>(alpha.im)}, image);
    r.store(x, 0, s);
    if (x.index() == 0 && (x.parity == 0 || r.location.even == nullptr)) *on_host = *sum;
  }
};

template <class Stored>
struct SumStabiliser {
  static constexpr LaunchShape shape = shapes::streaming;
  Spinors<Stored> t, s, shadow;

  TREFOIL_INLINE Array<double, 8> operator()(const Site& x, int) const {
    const auto image = t(x);
    const auto residual = s(x);
    const auto probe = shadow(x);
    const auto ts = inner_product(image, residual);
    const auto shadow_s = inner_product(probe, residual);
    const auto shadow_t = inner_product(probe, image);
    return {ts.re, ts.im, norm2(image), norm2(residual), shadow_s.re, shadow_s.im, shadow_t.re, shadow_t.im};
  }
};

template <class Stored, class Real = Computed<Stored>>
struct TakeBiCgStabStep {
  static constexpr LaunchShape shape = shapes::streaming;
  Spinors<Real> solution;
  Spinors<Stored> s, p, t, v;
  Complex<Real> alpha, omega, beta;

  TREFOIL_INLINE void operator()(const Site& x, int) const {
    auto sum = solution(x);
    auto residual = s(x);
    auto direction = p(x);
    add_scaled(sum, alpha, direction);
    add_scaled(sum, omega, residual);
    add_scaled(residual, -omega, t(x));
    add_scaled(direction, -omega, v(x));
    solution.store(x, 0, sum);
    s.store(x, 0, residual);
    p.store(x, 0, residual + beta * direction);
  }
};

}  // namespace

void begin_half_step(Field& r, const Field& v, const Field& shadow, Scalar rho, Complex<double>* on_device,
                     Complex<double>* on_host) {
  with_storage(r, [&]<class Stored>(Stored) {
    begin_sum("trefoil::solver::bicgstab_alpha", sites_of(r), SumShadow<Stored>{{reading(shadow)}, {reading(v)}},
              on_device);
    for_sites("trefoil::solver::bicgstab_half_step", sites_of(r),
              TakeHalfStep<Stored>{{writing(r)}, {reading(v)}, complex_of<double>(rho), on_device, on_host});
  });
}

StabiliserSums stabiliser_sums(const Field& t, const Field& s, const Field& shadow) {
  const Array<double, 8> sums = with_storage(s, [&]<class Stored>(Stored) {
    return reduce_sites("trefoil::solver::bicgstab_sums", sites_of(s),
                        SumStabiliser<Stored>{{reading(t)}, {reading(s)}, {reading(shadow)}});
  });
  return {{{sums[0], sums[1]}, sums[2], sums[3]}, {sums[4], sums[5]}, {sums[6], sums[7]}};
}

void take_bicgstab_step(Field& x, Field& s, Field& p, const Field& t, const Field& v, const BiCgStabFactors& factors) {
  with_storage(s, [&]<class Stored>(Stored) {
    using Real = Computed<Stored>;
    for_sites("trefoil::solver::bicgstab_step", sites_of(s),
              TakeBiCgStabStep<Stored>{{writing(x)},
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
