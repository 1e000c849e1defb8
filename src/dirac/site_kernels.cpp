#include "dirac/kernels.hpp"
#include "dirac/site_term.hpp"
#include "field/launch.hpp"

namespace trefoil::detail {
namespace {

template <class Stored>
struct ApplySiteTerm {
  static constexpr LaunchShape shape = shapes::hop<Stored>;
  SiteTerm<Stored> t;
  Spinors<Stored> in, out;
  bool invert;

  TREFOIL_INLINE void operator()(const WideSite& x, int part) const {
    const auto psi = in(x, part);
    out.store(x, part, invert ? t.solve(x, psi) : t.apply(x, psi));
  }
};

template <class Stored>
struct LogDet {
  static constexpr LaunchShape shape = shapes::site_term<Computed<Stored>>;
  SiteTerm<Stored> t;

  TREFOIL_INLINE Array<double, 1> operator()(const Site& x, int chirality) const {
    return {std::log(t.invert(x, chirality).determinant2) / 2};
  }
};

template <class Stored>
struct SingularSite {
  static constexpr LaunchShape shape = shapes::site_term<Computed<Stored>>;
  LogDet<Stored> log_det;

  /// Site numbers stay below 2^52, so a double holds them.
  TREFOIL_INLINE Array<double, 1> operator()(const Site& x, int chirality) const {
    return {std::isfinite(log_det(x, chirality)[0]) ? 0 : static_cast<double>(x.global_number())};
  }
};

template <class Stored>
struct StoreInverse {
  static constexpr LaunchShape shape = shapes::site_term<Computed<Stored>>;
  SiteTerm<Stored> t;
  Accessor<Item::chiral_matrix, Computed<Stored>> inverse;

  TREFOIL_INLINE void operator()(const Site& x, int chirality) const {
    inverse.store(x, chirality, t.invert(x, chirality).matrix);
  }
};

}  // namespace

template <class Stored>
void apply_site_term(SpinorField<Stored>& out, const SpinorField<Stored>& in, const SiteTermData& term, bool invert) {
  for_sites("trefoil::dirac::site_term", sites_of(out),
            ApplySiteTerm<Stored>{SiteTerm<Stored>(term), {reading(in)}, {writing(out)}, invert});
}

template <class Stored>
double sum_log_det(const Lattice& lattice, Parity parity, const SiteTermData& term) {
  return reduce_sites("trefoil::dirac::log_det", {lattice, parity, 2}, LogDet<Stored>{SiteTerm<Stored>(term)})[0];
}

template <class Stored>
std::int64_t singular_site(const Lattice& lattice, Parity parity, const SiteTermData& term) {
  return static_cast<std::int64_t>(reduce_sites<Reduction::max>("trefoil::dirac::singular_site", {lattice, parity, 2},
                                                                SingularSite<Stored>{{SiteTerm<Stored>(term)}})[0]);
}

template <class Stored>
void store_inverse(Field& inverse, const SiteTermData& term) {
  for_sites("trefoil::dirac::store_inverse", sites_of(inverse),
            StoreInverse<Stored>{SiteTerm<Stored>(term), {writing(inverse)}});
}

#define TREFOIL_INSTANTIATE(Stored)                                                                           \
  template void apply_site_term(SpinorField<Stored>&, const SpinorField<Stored>&, const SiteTermData&, bool); \
  template double sum_log_det<Stored>(const Lattice&, Parity, const SiteTermData&);                           \
  template std::int64_t singular_site<Stored>(const Lattice&, Parity, const SiteTermData&);                   \
  template void store_inverse<Stored>(Field&, const SiteTermData&);
TREFOIL_INSTANTIATE(double)
TREFOIL_INSTANTIATE(float)
TREFOIL_INSTANTIATE(Fixed16)
#undef TREFOIL_INSTANTIATE

}  // namespace trefoil::detail
