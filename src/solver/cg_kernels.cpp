#include "solver/cg_kernels.hpp"

#include "field/vector_access.hpp"

namespace trefoil::detail {
namespace {

template <class V>
struct SumStep {
  static constexpr LaunchShape shape = shapes::streaming;
  V r, p, mp, mmp;
  typename V::Real shift;

  TREFOIL_INLINE Array<double, 4> operator()(const typename V::Piece& x, int flavour) const {
    const auto residual = r(x, flavour);
    auto ap = mmp(x, flavour);
    auto curvature = norm2(mp(x, flavour));
    if (shift != 0) {
      const auto direction = p(x, flavour);
      ap = ap + shift * direction;
      curvature += shift * norm2(direction);
    }
    return totals<typename V::Real>(x, norm2(residual), inner_product(residual, ap).re, norm2(ap), curvature);
  }
};

template <class V>
struct TakeStep {
  static constexpr LaunchShape shape = shapes::streaming;
  using Real = typename V::Real;
  CgSumsSource source;
  V r, p, mmp, next_p;
  Real shift;
  bool corrects = false;
  typename V::Widened solution{};
  V last{}, earlier{};
  Real earlier_alpha = 0;

  TREFOIL_INLINE void operator()(const typename V::Piece& x, int flavour) const {
    const CgSums sums = source.on_device != nullptr ? *source.on_device : source.known;
    const auto direction = p(x, flavour);
    const auto ap = mmp(x, flavour) + shift * direction;
    const auto old_r = r(x, flavour);
    const auto alpha = static_cast<Real>(sums.alpha());
    const auto residual = old_r - alpha * ap;
    if (corrects)
      solution.store(x, flavour, solution(x, flavour) + alpha * last(x, flavour) + earlier_alpha * earlier(x, flavour));
    r.store(x, flavour, residual);
    next_p.store(x, flavour, residual + static_cast<Real>(sums.beta(std::is_same_v<Real, double>)) * direction);
    if (source.on_host != nullptr && flavour == 0 && r.is_first(x)) *source.on_host = sums;
  }
};

}  // namespace

void begin_cg_sums(CgSums* result, const CgVectors& v) {
  with_vectors(v.r, [&]<class V>(const V&) {
    const SumStep<V> kernel{
        {reading(v.r)}, {reading(v.p)}, {reading(v.mp)}, {reading(v.mmp)}, static_cast<typename V::Real>(v.shift)};
    begin_sum<V>("trefoil::solver::cg_sums", v.r, kernel, result);
  });
}

void take_cg_step(Field& next_p, const CgVectors& v, const CgCorrection* correction, const CgSumsSource& source) {
  with_vectors(v.r, [&]<class V>(const V&) {
    using Real = typename V::Real;
    TakeStep<V> kernel{source,           {writing(v.r)},    {reading(v.p)},
                       {reading(v.mmp)}, {writing(next_p)}, static_cast<Real>(v.shift)};
    if (correction != nullptr) {
      kernel.corrects = true;
      kernel.solution = {writing(correction->x)};
      kernel.last = {reading(correction->last)};
      kernel.earlier = {reading(correction->earlier)};
      kernel.earlier_alpha = static_cast<Real>(correction->earlier_alpha);
    }
    for_pieces<V>("trefoil::solver::cg_step", v.r, kernel);
  });
}

}  // namespace trefoil::detail
