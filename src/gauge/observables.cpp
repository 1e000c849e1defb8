#include "trefoil/gauge/observables.hpp"

#include "field/launch.hpp"
#include "gauge/header_plaquette.hpp"
#include "gauge/staples.hpp"

namespace trefoil {
namespace detail {
namespace {

template <class Links>
struct Plaquette {
  static constexpr LaunchShape shape = shapes::plaquette<typename Links::Real>;
  Links u;

  TREFOIL_INLINE double operator()(const Site& x) const { return plaquette_sum(u, x); }
};

/// The plaquettes of a site as a multiple of 2^-12, which sums without any rounding, and the small rest.
struct SplitPlaquette {
  static constexpr LaunchShape shape = shapes::staples;
  FullLinks u;

  TREFOIL_INLINE Array<double, 2> operator()(const Site& x, int) const {
    const double sum = plaquette_sum(u, x);
    const double coarse = rint(sum * 0x1p12) * 0x1p-12;
    return {coarse, sum - coarse};
  }
};

struct LinkTrace {
  static constexpr LaunchShape shape = shapes::streaming;
  AnyLinks u;

  TREFOIL_INLINE Array<double, 1> operator()(const Site& x, int mu) const { return {trace(u(x, mu)).re}; }
};

}  // namespace

double header_plaquette(const GaugeField<double>& u) {
  const Field links = full_links(u);
  const auto sums =
      reduce_sites("trefoil::gauge::header_plaquette", {u.lattice()}, SplitPlaquette{{reading(links, 1, "plaquette")}});
  const double last_slice = boundary_of(u.lattice()).is_fixed(1) ? 0.5 / u.lattice().extents()[3] : 0;
  return (sums[0] + sums[1]) / (18 * static_cast<double>(u.lattice().volume())) + last_slice;
}

}  // namespace detail

using namespace detail;

template <FieldReal Real>
double plaquette(const GaugeField<Real>& u) {
  const double sum = with_links<Real>(u, "plaquette", [&]<class Links>(const Links& links) {
    return sum_stencil("trefoil::gauge::plaquette", u.lattice(), Plaquette<Links>{links});
  });
  const double absent = u.lattice().boundary().kind == BoundaryKind::open ? 9.0 / u.lattice().extents()[3] : 0;
  return sum / ((18 - absent) * static_cast<double>(u.lattice().volume()));
}

template <FieldReal Real>
double link_trace(const GaugeField<Real>& u) {
  const double sum = reduce_sites("trefoil::gauge::link_trace", sites_of(u), LinkTrace{{reading(u)}})[0];
  return sum / (12 * static_cast<double>(u.lattice().volume()));
}

template <FieldReal Real>
LinkDeviation link_deviation(const GaugeField<Real>& u) {
  const LinkSurvey found = survey(u);
  return {found.unitarity, found.determinant()};
}

#define TREFOIL_INSTANTIATE(Real)                      \
  template double plaquette(const GaugeField<Real>&);  \
  template double link_trace(const GaugeField<Real>&); \
  template LinkDeviation link_deviation(const GaugeField<Real>&);
TREFOIL_INSTANTIATE(double)
TREFOIL_INSTANTIATE(float)
#undef TREFOIL_INSTANTIATE

}  // namespace trefoil
