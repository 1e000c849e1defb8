#include "trefoil/gauge/update.hpp"

#include "field/launch.hpp"
#include "gauge/fixed_links.hpp"
#include "trefoil/core/error.hpp"

namespace trefoil {
namespace detail {
namespace {

struct UpdateLinks {
  static constexpr LaunchShape shape = shapes::streaming;
  AnyLinks u;
  AnyMomenta p;
  double step;
  Boundary boundary;

  TREFOIL_FLAT void operator()(const WideSite<double>& x, int mu) const {
    const auto moves = boundary.moves(x, mu);
    if (!any(moves)) return;
    const auto turn = exponential(step * p(x, mu));
    const auto link = u(x, mu);
    auto moved = turn * link;
    // A rebuilt third row doubles the rounding errors of the others, which would then grow exponentially.
    if (u.location.format.is_compressed_link()) moved = project_su3(moved);
    u.store(x, mu, either(moves, moved, link));
  }
};

struct ProjectLinks {
  static constexpr LaunchShape shape = shapes::streaming;
  AnyLinks u;
  Boundary boundary;

  TREFOIL_INLINE void operator()(const Site& x, int mu) const {
    u.store(x, mu, boundary.imposed(x, mu, project_su3(u(x, mu))));
  }
};

struct ImposeBoundary {
  static constexpr LaunchShape shape = shapes::streaming;
  AnyLinks u;
  Boundary boundary;

  TREFOIL_INLINE void operator()(const Site& x, int mu) const {
    if (!boundary.moves(x, mu)) u.store(x, mu, boundary.still_link(x.coordinate(3), mu));
  }
};

struct ZeroStillMomenta {
  static constexpr LaunchShape shape = shapes::streaming;
  AnyMomenta p;
  Boundary boundary;

  TREFOIL_INLINE void operator()(const Site& x, int mu) const {
    if (!boundary.moves(x, mu)) p.store(x, mu, {});
  }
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

void zero_on_fixed_links(Field& p) {
  const Boundary& boundary = boundary_of(p.lattice());
  if (!boundary.is_fixed(0)) return;
  Sites first_slice = sites_of(p);
  first_slice.slices = {0, 1};
  for_sites("trefoil::gauge::zero_on_fixed_links", first_slice, ZeroStillMomenta{{writing(p)}, boundary});
}

}  // namespace detail

using namespace detail;

template <FieldReal Real>
void update_links(GaugeField<Real>& u, double step, const MomentumField<Real>& p) {
  require_same_lattice("update_links", u, p);
  require_finite(u.lattice().communicator(), "the step", step);
  for_sites("trefoil::gauge::update_links", sites_of(u),
            UpdateLinks{{writing(u)}, {reading(p)}, step, boundary_of(u.lattice())});
}

template <FieldReal Real>
void project_su3(GaugeField<Real>& u) {
  if (const double off = survey(u).determinant(); off > far_from_su3) {
    throw Error("project_su3: a determinant is off 1 by " + std::to_string(off) +
                ", which is no rounding error; do the links carry a boundary sign?");
  }
  if (survey(u).boundary > far_from_su3) throw Error("project_su3: the links do not have the lattice's boundary");
  for_sites("trefoil::gauge::project_su3", sites_of(u), ProjectLinks{{writing(u)}, boundary_of(u.lattice())});
}

template <FieldReal Real>
void impose_boundary(GaugeField<Real>& u) {
  for_sites("trefoil::gauge::impose_boundary", sites_of(u), ImposeBoundary{{writing(u)}, boundary_of(u.lattice())});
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
  template void impose_boundary(GaugeField<Real>&);                                  \
  template Theta remove_boundary_signs(GaugeField<Real>&);
TREFOIL_INSTANTIATE(double)
TREFOIL_INSTANTIATE(float)
#undef TREFOIL_INSTANTIATE

}  // namespace trefoil
