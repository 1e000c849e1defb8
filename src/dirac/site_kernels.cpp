#include "dirac/kernels.hpp"
#include "dirac/site_term.hpp"
#include "field/launch.hpp"

namespace trefoil::detail {
namespace {

template <class Real>
struct ApplySiteTerm {
  static constexpr LaunchShape shape = shapes::site_term<Real>;
  SiteTerm<Real> t;
  Spinors<Real> in, out;
  bool invert;

  TREFOIL_INLINE void operator()(const Site& x, int part) const {
    out.store(x, part, invert ? t.solve(x, in(x, part)) : t.apply(x, in(x, part)));
  }
};

template <class Real>
struct LogDet {
  static constexpr LaunchShape shape = shapes::site_term<Real>;
  SiteTerm<Real> t;

  TREFOIL_INLINE Array<double, 1> operator()(const Site& x, int chirality) const {
    return {std::log(t.invert(x, chirality).determinant2) / 2};
  }
};

template <class Real>
struct SingularSite {
  static constexpr LaunchShape shape = shapes::site_term<Real>;
  LogDet<Real> log_det;

  /// Site numbers stay below 2^52, so a double holds them.
  TREFOIL_INLINE Array<double, 1> operator()(const Site& x, int chirality) const {
    return {std::isfinite(log_det(x, chirality)[0]) ? 0 : static_cast<double>(x.global_number())};
  }
};

template <class Real>
struct StoreInverse {
  static constexpr LaunchShape shape = shapes::site_term<Real>;
  SiteTerm<Real> t;
  Accessor<Item::chiral_matrix, Real> inverse;

  TREFOIL_INLINE void operator()(const Site& x, int chirality) const {
    inverse.store(x, chirality, t.invert(x, chirality).matrix);
  }
};

}  // namespace

template <class Real>
void apply_site_term(SpinorField<Real>& out, const SpinorField<Real>& in, const SiteTermData& term, bool invert) {
  for_sites("trefoil::dirac::site_term", sites_of(out),
            ApplySiteTerm<Real>{SiteTerm<Real>(term), {reading(in)}, {writing(out)}, invert});
}

template <class Real>
double sum_log_det(const Lattice& lattice, Parity parity, const SiteTermData& term) {
  return reduce_sites("trefoil::dirac::log_det", {lattice, parity, 2}, LogDet<Real>{SiteTerm<Real>(term)})[0];
}

template <class Real>
std::int64_t singular_site(const Lattice& lattice, Parity parity, const SiteTermData& term) {
  return static_cast<std::int64_t>(reduce_sites<Reduction::max>("trefoil::dirac::singular_site", {lattice, parity, 2},
                                                                SingularSite<Real>{{SiteTerm<Real>(term)}})[0]);
}

template <class Real>
void store_inverse(Field& inverse, const SiteTermData& term) {
  for_sites("trefoil::dirac::store_inverse", sites_of(inverse),
            StoreInverse<Real>{SiteTerm<Real>(term), {writing(inverse)}});
}

#define TREFOIL_INSTANTIATE(Real)                                                                         \
  template void apply_site_term(SpinorField<Real>&, const SpinorField<Real>&, const SiteTermData&, bool); \
  template double sum_log_det<Real>(const Lattice&, Parity, const SiteTermData&);                         \
  template std::int64_t singular_site<Real>(const Lattice&, Parity, const SiteTermData&);                 \
  template void store_inverse<Real>(Field&, const SiteTermData&);
TREFOIL_INSTANTIATE(double)
TREFOIL_INSTANTIATE(float)
#undef TREFOIL_INSTANTIATE

}  // namespace trefoil::detail
