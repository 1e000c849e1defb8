#include "solver/cg_kernels.hpp"

#include "field/launch.hpp"

namespace trefoil::detail {
namespace {

template <class Stored>
struct SumStep {
  static constexpr LaunchShape shape = shapes::streaming;
  Spinors<Stored> r, p, mp, mmp;
  Computed<Stored> shift;

  TREFOIL_INLINE Array<double, 4> operator()(const Site& x, int) const {
    const auto residual = r(x);
    auto ap = mmp(x);
    auto curvature = norm2(mp(x));
    if (shift != 0) {
      const auto direction = p(x);
      ap = ap + shift * direction;
      curvature += shift * norm2(direction);
    }
    return {norm2(residual), inner_product(residual, ap).re, norm2(ap), curvature};
  }
};

template <class Stored>
struct TakeStep {
  static constexpr LaunchShape shape = shapes::streaming;
  using Real = Computed<Stored>;
  CgSumsSource source;
  Spinors<Stored> r, p, mmp, next_p;
  Real shift;
  bool corrects = false;
  Spinors<Real> solution{};
  Spinors<Stored> last{}, earlier{};
  Real earlier_alpha = 0;

  TREFOIL_INLINE void operator()(const Site& x, int) const {
    const CgSums sums = source.on_device != nullptr ? *source.on_device : source.known;
    const auto direction = p(x);
    const auto ap = mmp(x) + shift * direction;
    const auto old_r = r(x);
    const auto alpha = static_cast<Real>(sums.alpha());
    const auto residual = old_r - alpha * ap;
    if (corrects) solution.store(x, 0, solution(x) + alpha * last(x) + earlier_alpha * earlier(x));
    r.store(x, 0, residual);
    next_p.store(x, 0, residual + static_cast<Real>(sums.beta(std::is_same_v<Real, double>)) * direction);
    if (source.on_host != nullptr && x.index() == 0 && (x.parity == 0 || r.location.even == nullptr))
      *source.on_host = sums;
  }
};

}  // namespace

void begin_cg_sums(CgSums* result, const CgVectors& v) {
  with_storage(v.r, [&]<class Stored>(Stored) {
    const SumStep<Stored> kernel{
        {reading(v.r)}, {reading(v.p)}, {reading(v.mp)}, {reading(v.mmp)}, static_cast<Computed<Stored>>(v.shift)};
    begin_sum("trefoil::solver::cg_sums", sites_of(v.r), kernel, result);
  });
}

void take_cg_step(Field& next_p, const CgVectors& v, const CgCorrection* correction, const CgSumsSource& source) {
  with_storage(v.r, [&]<class Stored>(Stored) {
    using Real = Computed<Stored>;
    TakeStep<Stored> kernel{source,           {writing(v.r)},    {reading(v.p)},
                            {reading(v.mmp)}, {writing(next_p)}, static_cast<Real>(v.shift)};
    if (correction != nullptr) {
      kernel.corrects = true;
      kernel.solution = {writing(correction->x)};
      kernel.last = {reading(correction->last)};
      kernel.earlier = {reading(correction->earlier)};
      kernel.earlier_alpha = static_cast<Real>(correction->earlier_alpha);
    }
    for_sites("trefoil::solver::cg_step", sites_of(v.r), kernel);
  });
}

}  // namespace trefoil::detail
