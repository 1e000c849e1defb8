#include "trefoil/gauge/update.hpp"

#include "field/launch.hpp"
#include "trefoil/core/error.hpp"

namespace trefoil {
namespace detail {
namespace {

struct UpdateLinks {
  static constexpr LaunchShape shape = shapes::streaming;
  AnyLinks u;
  AnyMomenta p;
  double step;

  TREFOIL_INLINE void operator()(const Site& x, int mu) const {
    const ColourMatrix<double> moved = exponential(step * p(x, mu)) * u(x, mu);
    // A rebuilt third row doubles the rounding errors of the others, which would then grow exponentially.
    u.store(x, mu, u.location.format.is_compressed_link() ? project_su3(moved) : moved);
  }
};

struct ProjectLinks {
  static constexpr LaunchShape shape = shapes::streaming;
  AnyLinks u;

  TREFOIL_INLINE void operator()(const Site& x, int mu) const { u.store(x, mu, project_su3(u(x, mu))); }
};

}  // namespace
}  // namespace detail

using namespace detail;

template <FieldReal Real>
void update_links(GaugeField<Real>& u, double step, const MomentumField<Real>& p) {
  require_same_lattice("update_links", u, p);
  require_finite(u.lattice().communicator(), "the step", step);
  for_sites("trefoil::gauge::update_links", sites_of(u), UpdateLinks{{writing(u)}, {reading(p)}, step});
}

template <FieldReal Real>
void project_su3(GaugeField<Real>& u) {
  if (const double off = survey(u).determinant(); off > far_from_su3) {
    throw Error("project_su3: a determinant is off 1 by " + std::to_string(off) +
                ", which is no rounding error; do the links carry a boundary sign?");
  }
  for_sites("trefoil::gauge::project_su3", sites_of(u), ProjectLinks{{writing(u)}});
}

#define TREFOIL_INSTANTIATE(Real)                                                    \
  template void update_links(GaugeField<Real>&, double, const MomentumField<Real>&); \
  template void project_su3(GaugeField<Real>&);
TREFOIL_INSTANTIATE(double)
TREFOIL_INSTANTIATE(float)
#undef TREFOIL_INSTANTIATE

}  // namespace trefoil
