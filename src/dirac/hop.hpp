// The hop, fused with the site term. hop.cpp.in compiles it once for each precision and link format.
#pragma once

#include "dirac/kernels.hpp"
#include "dirac/site_term.hpp"
#include "field/faces.hpp"

namespace trefoil::detail {

/// Sites with a neighbour in the faces are left to a second launch, so that the others are done while faces travel.
enum class Region { interior, shell };

template <class Links, Fused fused, Region region, class Stored = typename Links::Stored>
struct Hop {
  using Real = Computed<Stored>;
  static constexpr LaunchShape shape = shapes::hop<Real>;
  Links u;
  Spinors<Stored> in, addend, out;
  ProjectedFaces<Stored> faces;
  BoundaryPhases<Real> phases;
  SiteTerm<Stored> t;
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

struct HopFaceSources {
  Location in;
  int parity;
  int sign;

  TREFOIL_INLINE FaceSource operator()(int side, int part) const {
    return {in.begin(parity, part), parity, side == 0 ? sign : -sign};
  }
};

template <Item link, Fused fused, class Stored>
void launch_fused_hop(DiracState<Stored>& m, SpinorField<Stored>& out, const SpinorField<Stored>& in,
                      const HopStep<Stored>& step) {
  using Real = Computed<Stored>;
  const Lattice& lattice = out.lattice();
  const Location links = reading(m.links(), 1, "the hop");
  const FacePlan& plan = lattice.state().face_plan(links.halo_directions);
  SiteTermData term{};
  if (fused == Fused::site_term) term = m.site_term(step.adjoint);
  if (fused == Fused::inverse) term = m.invertible_site_term(out.parity(), step.adjoint);
  const int sign = step.adjoint == Adjoint::yes ? -1 : 1;
  const HopFaceSources sources{reading(in), static_cast<int>(opposite(out.parity())), sign};
  const auto faces = send_faces<Item::half_spinor, Stored>(lattice, plan, Sides::both, out.batch(), sources);
  const Location addend = step.x != nullptr ? reading(*step.x) : Location{};
  const Location result = writing(out);
  const auto kernel = [&]<Region region>(std::integral_constant<Region, region>) {
    return Hop<Accessor<link, Stored>, fused, region>{{links},
                                                      {sources.in},
                                                      {addend},
                                                      {result},
                                                      faces,
                                                      m.phases,
                                                      SiteTerm<Stored>(term),
                                                      static_cast<Real>(step.factor),
                                                      static_cast<Real>(sign)};
  };
  Sites sites = sites_of(out);  // the members of a batch are neighbours in a block, and share their links in the cache
  sites.weight = std::min(out.batch(), 4);
  for_sites_overlapped("trefoil::dirac::hop", sites, plan, kernel(std::integral_constant<Region, Region::interior>()),
                       kernel(std::integral_constant<Region, Region::shell>()));
}

template <Item link, class Stored>
void launch_hop(DiracState<Stored>& m, SpinorField<Stored>& out, const SpinorField<Stored>& in,
                const HopStep<Stored>& step) {
  switch (step.fused) {
    case Fused::nothing: return launch_fused_hop<link, Fused::nothing>(m, out, in, step);
    case Fused::site_term: return launch_fused_hop<link, Fused::site_term>(m, out, in, step);
    case Fused::inverse: return launch_fused_hop<link, Fused::inverse>(m, out, in, step);
  }
}

}  // namespace trefoil::detail
