// The hop, fused with the site term. hop.cpp.in compiles it once for each precision and link format.
#pragma once

#include "dirac/hop_schedule.hpp"
#include "dirac/kernels.hpp"
#include "dirac/site_blocks.hpp"
#include "field/faces.hpp"

namespace trefoil::detail {

template <Steps steps>
using Taking = std::integral_constant<Steps, steps>;

/// factor H in
template <class Links, Steps steps, class Stored = typename Links::Stored>
struct HopSum {
  using Real = Computed<Stored>;
  /// For successive parts, which share each link.
  template <int width>
  using Sums = Array<Spinor<Wide<Real>>, width>;
  Links u;
  Spinors<Stored> in;
  ProjectedFaces<Stored> faces;
  Boundary::Phases<Real> phases;
  Boundary::Weights<Real> factor;
  Real gamma_sign;  ///< H^dagger is H with the signs of the gamma matrices reversed
  Share share;

  /// sum += factor (1 - by gamma_mu) times the spinor at x + by mu, transported to x.
  template <int mu, int by, int width>
  TREFOIL_INLINE void add_step(Sums<width>& sums, const WideSite<Real>& x, int first) const {
    constexpr bool meets_faces = steps == Steps::any || (steps == Steps::x_faces && mu == 0);
    WidePoint<Real> y = x + x.step(mu, by);
    Wide<Real> weight = factor.at(x, mu, by);
    if (mu == 0) {
      const Wide<Real> none = 0;
      weight =
          select(y.crossed != 0, share == Share::but_x_faces ? none : weight, share == Share::x_faces ? none : weight);
    }
    if (!meets_faces) y = y.wrapped();
    const Real sign = -by * gamma_sign;
    Array<decltype(neighbour<mu>(x, y, 0, first, sign)), width> halves;
    TREFOIL_UNROLL
    for (int i = 0; i < width; ++i) halves[i] = neighbour<mu>(x, y, by > 0 ? 1 : 0, first + i, sign);
    const auto link = by > 0 ? u.once(x, mu) : dagger(u.once(y, mu));
    TREFOIL_UNROLL
    for (int i = 0; i < width; ++i) {
      auto h = transport(link, halves[i]);
      if (steps == Steps::any && on_gpu) {
        h = phases.at(x, mu, by) * h;
      } else if (steps == Steps::any || mu == 3) {
        h = phases(x, mu, by, h);
      }
      sums[i] = sums[i] + lift<mu>(h, sign, weight);
    }
  }

  template <int mu>
  [[nodiscard]] TREFOIL_INLINE auto neighbour(const WideSite<Real>& x, const WidePoint<Real>& y, int side, int part,
                                              Real sign) const {
    if constexpr (steps == Steps::any) {
      return faces.template projected<mu>(x, y, side, part, in.slab(y.parity, part), sign);
    } else {
      const auto own = project<mu>(in(y.wrapped(), part), sign);
      return steps == Steps::x_faces && mu == 0 ? faces.merged(x, y, mu, side, part, own) : own;
    }
  }

  template <int mu, int width>
  TREFOIL_INLINE void add_along(Sums<width>& sums, const WideSite<Real>& x, int first) const {
    add_step<mu, +1>(sums, x, first);
    add_step<mu, -1>(sums, x, first);
  }

  template <int width>
  [[nodiscard]] TREFOIL_FLAT Sums<width> at(const WideSite<Real>& x, int first) const {
    Sums<width> sums{};
    if (steps == Steps::any && share == Share::x_faces) {
      if (any(x.step(0, +1).crossed != 0)) add_step<0, +1>(sums, x, first);
      if (any(x.step(0, -1).crossed != 0)) add_step<0, -1>(sums, x, first);
    } else {
      add_along<0>(sums, x, first);
      add_along<1>(sums, x, first);
      add_along<2>(sums, x, first);
      add_along<3>(sums, x, first);
    }
    return Sums<width>(sums);  // a copy, or a CPU would store the sums in the caller's memory after each step
  }
};

/// A thread takes `width` parts.
template <class Links, Fused fused, bool turns, Steps steps, int width, class Stored = typename Links::Stored>
struct Hop {
  static constexpr LaunchShape shape = width == 1 ? shapes::hop<Stored> : shapes::paired_hop;
  HopSum<Links, steps> hop;
  SiteBlocks<Stored> t;
  Spinors<Stored> addend, out, turned;

  TREFOIL_FLAT void operator()(const WideSite<Computed<Stored>>& x, int group) const {
    auto sums = hop.template at<width>(x, group * width);
    if constexpr (fused == Fused::inverse) sums = t.solve(x, sums);
    TREFOIL_UNROLL
    for (int i = 0; i < width; ++i) finish(x, group * width + i, sums[i]);
  }

  template <class Sum>
  TREFOIL_INLINE void finish(const WideSite<Computed<Stored>>& x, int part, Sum sum) const {
    if constexpr (fused == Fused::site_term) {
      sum = sum + t.of_flavour(part).apply(x, addend(x, part));
      if (t.mixing() != 0) sum = sum - t.mixing() * addend(x, part ^ 1);
    }
    if (fused == Fused::inverse && addend.location.begin(x.parity, 0) != nullptr) sum = sum + addend(x, part);
    out.store(x, part, sum);
    if constexpr (turns) turned.store(x, part, t.adjoint().solve(x, sum));
  }
};

template <Fused fused>
using Fusing = std::integral_constant<Fused, fused>;

/// out = addend + T^-1 hop if `inverted`, or else T addend + hop.
template <class Links, Steps steps, class Stored = typename Links::Stored>
void launch_fused(const Sites& sites, const HopSum<Links, steps>& hop, bool inverted, const SiteTermData& term,
                  const Location& addend, const Location& out, const Location& turned) {
  const auto launch = [&]<Fused fused, bool turns>(Fusing<fused>, std::bool_constant<turns>) {
    const auto in_groups = [&]<int width>(std::integral_constant<int, width>) {
      Sites groups = sites;
      groups.parts /= width;
      for_sites("trefoil::dirac::hop", groups,
                Hop<Links, fused, turns, steps, width>{hop, SiteBlocks<Stored>(term), {addend}, {out}, {turned}});
    };
    // Multigrid's smoother is bound by decoding the links and by eliminating T, which two members can share.
    if constexpr (on_gpu && std::is_same_v<Links, Accessor<Item::link12, Fixed16>> && steps == Steps::plain &&
                  fused == Fused::inverse && !turns) {
      if (sites.parts % 2 == 0) return in_groups(std::integral_constant<int, 2>());
    }
    in_groups(std::integral_constant<int, 1>());
  };
  if (!turned.is_null()) return launch(Fusing<Fused::inverse>(), std::true_type());
  if (inverted) return launch(Fusing<Fused::inverse>(), std::false_type());
  if (!addend.is_null()) return launch(Fusing<Fused::site_term>(), std::false_type());
  launch(Fusing<Fused::nothing>(), std::false_type());
}

struct HopFaceSources {
  Location in;
  int parity;
  int sign;

  TREFOIL_INLINE FaceSource operator()(int side, int part) const {
    return {in.begin(parity, part), parity, side == 0 ? sign : -sign};
  }
};

template <Item link, class Stored>
void launch_hop(const HopOperands& operands) {
  using Real = Computed<Stored>;
  const HopStep& step = operands.step;
  Field& out = operands.out;
  const Lattice& lattice = out.lattice();
  const HopSchedule schedule(out, operands.links.halo_directions);
  const Boundary::Phases<Real> phases(lattice.state().boundary, operands.theta);
  const int sign = step.adjoint == Adjoint::yes ? -1 : 1;

  const HopFaceSources sources{reading(operands.in), static_cast<int>(opposite(out.parity())), sign};
  const auto faces =
      send_spinors<Item::half_spinor, Stored>(lattice, schedule.faces, Sides::both, parts_of(out), sources);
  const Location addend = step.addend != nullptr ? reading(*step.addend) : Location{};
  const Location result = writing(out);
  const Location turned = step.turned != nullptr ? writing(*step.turned) : Location{};

  // For the parts from `first` on.
  const auto launch_mass = [&](const Sites& sites, Steps steps, Share share, const HopMass& mass, int first) {
    // The steps across the faces in x are added to a result that has all else, T addend included.
    const bool adds = share == Share::x_faces;
    const bool inverted = step.fused == Fused::inverse;
    const double factor = mass.kappa * step.factor;
    const auto launch = [&]<Steps taken>(Taking<taken>) {
      const HopSum<Accessor<link, Stored>, taken> hop{
          {operands.links},
          {sources.in.from_part(first)},
          {share != Share::but_x_faces ? faces.from_slot(first) : Messages{}},
          phases,
          {lattice.state().boundary, factor * operands.space_hop, factor},
          static_cast<Real>(sign),
          share};
      launch_fused(sites, hop, inverted, adds && !inverted ? SiteTermData{} : mass.term,
                   (adds ? result : addend).from_part(first), result.from_part(first), turned.from_part(first));
    };
    if (steps == Steps::any || phases.any_in_space()) return launch(Taking<Steps::any>());
    if (steps == Steps::plain) return launch(Taking<Steps::plain>());
    launch(Taking<(on_gpu ? Steps::x_faces : Steps::any)>());
  };
  schedule.run([&](Sites sites, Steps steps, Share share) {
    for (int first = 0; const HopMass& mass : operands.masses) {
      if (operands.masses.size() > 1) sites.parts = sites.weight = mass.members;
      launch_mass(sites, steps, share, mass, first);
      first += mass.members;
      sites.backwards.reset();  // the next finds the last links in the cache
    }
  });
}

}  // namespace trefoil::detail
