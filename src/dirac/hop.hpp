// The hop, fused with the site term. hop.cpp.in compiles it once for each precision and link format.
#pragma once

#include "dirac/kernels.hpp"
#include "dirac/site_term.hpp"
#include "field/faces.hpp"

namespace trefoil::detail {

/// Sites with a neighbour in the faces are left to a second launch, so that the others are done while faces travel.
enum class Region { interior, shell };

template <class Links, Fused fused, Region region, class Real = typename Links::Real>
struct Hop {
  static constexpr LaunchShape shape = shapes::hop<Real>;
  Links u;
  Spinors<Real> in, addend, out;
  ProjectedFaces<Real> faces;
  BoundaryPhases<Real> phases;
  SiteTerm<Real> t;
  Real factor;
  Real gamma_sign;  ///< H^dagger is H with the signs of the gamma matrices reversed

  /// (1 - by gamma_mu) times the spinor at x + by mu, transported to x.
  template <int mu, int by>
  [[nodiscard]] TREFOIL_INLINE Spinor<Real> from(const Site& x, int part) const {
    const Point y = region == Region::shell ? x + x.step(mu, by) : (x + x.step(mu, by)).wrapped();
    const Real sign = -by * gamma_sign;
    const HalfSpinor<Real> h =
        faces.holds(y) ? faces(x, mu, by > 0 ? 1 : 0, part) : project<mu>(in(y.wrapped(), part), sign);
    const ColourMatrix<Real> link = by > 0 ? u(x, mu) : dagger(u(y, mu));
    return lift<mu>(phases(x, mu, by, transport(link, h)), sign);
  }

  template <int mu>
  TREFOIL_INLINE void add_along(Spinor<Real>& sum, const Site& x, int part) const {
    sum = sum + from<mu, +1>(x, part);
    sum = sum + from<mu, -1>(x, part);
  }

  TREFOIL_INLINE void operator()(const Site& x, int part) const {
    if (region == Region::interior && (x.faces() & faces.directions) != 0) return;
    Spinor<Real> sum{};
    add_along<0>(sum, x, part);
    add_along<1>(sum, x, part);
    add_along<2>(sum, x, part);
    add_along<3>(sum, x, part);
    sum = factor * sum;
    if (fused == Fused::inverse) sum = t.solve(x, sum);
    if (fused == Fused::site_term) {
      sum = sum + t.apply(x, addend(x, part));
    } else if (addend.location.begin(x.parity, 0) != nullptr) {
      sum = sum + addend(x, part);
    }
    out.store(x, part, sum);
  }
};

template <class Real>
struct HopFaceSources {
  Location in;
  int parity;
  Real sign;

  TREFOIL_INLINE FaceSource<Real> operator()(int side, int part) const {
    return {in.begin(parity, part), parity, side == 0 ? sign : -sign};
  }
};

template <Item link, Fused fused, class Real>
void launch_fused_hop(DiracState<Real>& m, SpinorField<Real>& out, const SpinorField<Real>& in,
                      const HopStep<Real>& step) {
  const Lattice& lattice = out.lattice();
  const FacePlan& plan = lattice.state().face_plan(halo_directions(m.links.radius()));
  const Location links = reading(m.links, 1, "the hop");
  SiteTermData term{};
  if (fused == Fused::site_term) term = m.site_term(step.adjoint);
  if (fused == Fused::inverse) term = m.invertible_site_term(out.parity(), step.adjoint);
  const Real sign = step.adjoint == Adjoint::yes ? -1 : 1;
  Sites sites = sites_of(out);
  ProjectedFaces<Real> faces{};
  if (plan.directions != 0) {
    const HopFaceSources<Real> sources{reading(in), static_cast<int>(opposite(out.parity())), sign};
    faces = send_faces<Real>(lattice, plan, Sides::both, sites.parts, sources);
  }
  const Location addend = step.x != nullptr ? reading(*step.x) : Location{};
  const Location result = writing(out);
  const auto launch = [&]<Region region>(const char* label) {
    for_sites(label, sites,
              Hop<Accessor<link, Real>, fused, region>{{links},
                                                       {reading(in)},
                                                       {addend},
                                                       {result},
                                                       faces,
                                                       m.phases,
                                                       SiteTerm<Real>(term),
                                                       static_cast<Real>(step.factor),
                                                       sign});
  };
  launch.template operator()<Region::interior>("trefoil::dirac::hop");
  if (plan.directions == 0) return;
  lattice.state().exchange.finish();
  sites.shell = &plan;
  launch.template operator()<Region::shell>("trefoil::dirac::hop_shell");
}

template <Item link, class Real>
void launch_hop(DiracState<Real>& m, SpinorField<Real>& out, const SpinorField<Real>& in, const HopStep<Real>& step) {
  switch (step.fused) {
    case Fused::nothing: return launch_fused_hop<link, Fused::nothing>(m, out, in, step);
    case Fused::site_term: return launch_fused_hop<link, Fused::site_term>(m, out, in, step);
    case Fused::inverse: return launch_fused_hop<link, Fused::inverse>(m, out, in, step);
  }
}

}  // namespace trefoil::detail
