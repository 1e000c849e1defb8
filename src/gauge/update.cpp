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

struct RemoveSigns {
  static constexpr LaunchShape shape = shapes::streaming;
  AnyLinks u;
  Boundary boundary;
  int directions;

  TREFOIL_INLINE void operator()(const Site& x, int mu) const {
    if ((directions >> mu & 1) != 0 && boundary.is_crossed_by(x, mu)) u.store(x, mu, -u(x, mu));
  }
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

template <FieldReal Real>
Theta remove_boundary_signs(GaugeField<Real>& u) {
  const LinkSurvey found = survey(u);
  Theta folded{};
  int directions = 0;
  for (int mu = 0; mu < 4; ++mu) {
    if (!found.along[mu].show_sign()) continue;
    folded[mu] = 1;
    directions |= 1 << mu;
  }
  if (directions == 0) return folded;
  for_sites("trefoil::gauge::remove_signs", sites_of(u),
            RemoveSigns{{writing(u)}, u.lattice().state().boundary, directions});
  return folded;
}

#define TREFOIL_INSTANTIATE(Real)                                                    \
  template void update_links(GaugeField<Real>&, double, const MomentumField<Real>&); \
  template void project_su3(GaugeField<Real>&);                                      \
  template Theta remove_boundary_signs(GaugeField<Real>&);
TREFOIL_INSTANTIATE(double)
TREFOIL_INSTANTIATE(float)
#undef TREFOIL_INSTANTIATE

}  // namespace trefoil
