// The hop, fused with the site term. hop.cpp.in compiles it once for each precision and link format.
#pragma once

#include "dirac/kernels.hpp"
#include "dirac/site_term.hpp"
#include "field/faces.hpp"

namespace trefoil::detail {

/// What a step may meet: the boundary phase in t, the faces in x too, or any faces and phases. A branch keeps the loads
/// after it from starting early, so on a GPU only the last steps, in t, have one.
enum class Steps { plain, x_faces, any };
template <Steps steps>
using Taking = std::integral_constant<Steps, steps>;

/// Which steps a launch takes.
enum class Share { all, but_x_faces, x_faces };

/// factor H in
template <class Links, Steps steps, class Stored = typename Links::Stored>
struct HopSum {
  using Real = Computed<Stored>;
  using Sum = Spinor<Wide<Real>>;
  Links u;
  Spinors<Stored> in;
  ProjectedFaces<Stored> faces;
  BoundaryPhases<Real> phases;
  Real factor;
  Real gamma_sign;  ///< H^dagger is H with the signs of the gamma matrices reversed
  Share share;

  /// sum += factor (1 - by gamma_mu) times the spinor at x + by mu, transported to x.
  template <int mu, int by>
  TREFOIL_INLINE void add_step(Sum& sum, const WideSite& x, int part) const {
    constexpr bool meets_faces = steps == Steps::any || (steps == Steps::x_faces && mu == 0);
    WidePoint y = x + x.step(mu, by);
    Wide<Real> weight = factor;
    if (mu == 0) {
      weight = select(y.crossed != 0, share == Share::but_x_faces ? 0 : factor, share == Share::x_faces ? 0 : factor);
    }
    if (!meets_faces) y = y.wrapped();
    const Real sign = -by * gamma_sign;
    auto h = neighbour<mu>(x, y, by > 0 ? 1 : 0, part, sign);
    h = transport(by > 0 ? u.once(x, mu) : dagger(u.once(y, mu)), h);
    if (steps == Steps::any && on_gpu) {
      h = phases.at(x, mu, by) * h;
    } else if (steps == Steps::any || mu == 3) {
      h = phases(x, mu, by, h);
    }
    sum = sum + lift<mu>(h, sign, weight);
  }

  template <int mu>
  [[nodiscard]] TREFOIL_INLINE auto neighbour(const WideSite& x, const WidePoint& y, int side, int part,
                                              Real sign) const {
    if constexpr (steps == Steps::any) {
      return faces.template projected<mu>(x, y, side, part, in.slab(y.parity, part), sign);
    } else {
      const auto own = project<mu>(in(y.wrapped(), part), sign);
      return steps == Steps::x_faces && mu == 0 ? faces.merged(x, y, mu, side, part, own) : own;
    }
  }

  template <int mu>
  TREFOIL_INLINE void add_along(Sum& sum, const WideSite& x, int part) const {
    add_step<mu, +1>(sum, x, part);
    add_step<mu, -1>(sum, x, part);
  }

  TREFOIL_FLAT Sum operator()(const WideSite& x, int part) const {
    Sum sum{};
    if (steps == Steps::any && share == Share::x_faces) {
      if (any(x.step(0, +1).crossed != 0)) add_step<0, +1>(sum, x, part);
      if (any(x.step(0, -1).crossed != 0)) add_step<0, -1>(sum, x, part);
    } else {
      add_along<0>(sum, x, part);
      add_along<1>(sum, x, part);
      add_along<2>(sum, x, part);
      add_along<3>(sum, x, part);
    }
    return sum;
  }
};

template <class Links, Fused fused, bool turns, Steps steps, class Stored = typename Links::Stored>
struct Hop {
  static constexpr LaunchShape shape = shapes::hop<Stored>;
  HopSum<Links, steps> hop;
  SiteTerm<Stored> t;
  Spinors<Stored> addend, out, turned;

  TREFOIL_INLINE void operator()(const WideSite& x, int part) const {
    auto sum = hop(x, part);
    if constexpr (fused == Fused::site_term) sum = sum + t.apply(x, addend(x, part));
    if constexpr (fused == Fused::inverse) {
      sum = t.solve(x, sum);
      if (addend.location.begin(x.parity, 0) != nullptr) sum = sum + addend(x, part);
    }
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
    for_sites("trefoil::dirac::hop", sites,
              Hop<Links, fused, turns, steps>{hop, SiteTerm<Stored>(term), {addend}, {out}, {turned}});
  };
  const auto is_given = [](const Location& field) { return field.even != nullptr || field.odd != nullptr; };
  if (is_given(turned)) return launch(Fusing<Fused::inverse>(), std::true_type());
  if (inverted) return launch(Fusing<Fused::inverse>(), std::false_type());
  if (is_given(addend)) return launch(Fusing<Fused::site_term>(), std::false_type());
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

/// How many time slices are begun without the faces in x. Those go first, and get their share of the block's surface,
/// or the time of an exchange's latency if that is more. Past 45%, the missing steps would cost more than the wait.
inline int slices_before_x_faces(const Lattice& lattice, const FacePlan& plan, int site_bytes) {
  const Coordinates& extents = lattice.local_extents();
  const std::int64_t bytes = lattice.local_volume() * site_bytes;
  const std::int64_t large = lattice.state().large_hop;
  if (plan.count[0] == 0 || bytes < large) return extents[3];
  double surface = 0;
  for (const int extent : extents) surface += static_cast<double>(extents[0]) / extent;
  const double latency = std::min(0.75 * static_cast<double>(large) / static_cast<double>(bytes), 0.45);
  return static_cast<int>(std::ceil(extents[3] * std::max(1 / surface, latency)));
}

/// While the faces travel, all is done that needs none of them. Sites on the faces in y, z and t are whole rows, and
/// wait. A site on a face in x is alone in its cache line, so it is always done with its row: on the first time slices
/// it gets its missing step later, and for the others its faces have arrived.
template <Item link, class Stored>
void launch_hop(DiracState<Stored>& m, SpinorField<Stored>& out, const SpinorField<Stored>& in,
                const HopStep<Stored>& step) {
  using Real = Computed<Stored>;
  const Lattice& lattice = out.lattice();
  const Location links = reading(m.links(), 1, "the hop");
  const FacePlan& plan = lattice.state().face_plan(links.halo_directions);
  const FacePlan& ends = lattice.state().face_plan(plan.directions & 1);
  const FacePlan& rows = lattice.state().face_plan(plan.directions & ~1);
  SiteTermData term{};  // T = 1
  if (step.fused == Fused::site_term) term = m.site_term(step.adjoint);
  if (step.fused == Fused::inverse) term = m.invertible_site_term(out.parity(), step.adjoint);
  const int sign = step.adjoint == Adjoint::yes ? -1 : 1;
  const HopFaceSources sources{reading(in), static_cast<int>(opposite(out.parity())), sign};
  const auto faces = send_faces<Item::half_spinor, Stored>(lattice, plan, Sides::both, out.batch(), sources);
  Location addend = step.x != nullptr ? reading(*step.x) : Location{};
  const Location result = writing(out);
  const Location turned = step.turned != nullptr ? writing(*step.turned) : Location{};

  Device& device = lattice.state().device;
  const Slices all{0, lattice.local_extents()[3]};
  const int early_count = slices_before_x_faces(lattice, plan, out.batch() * real_bytes(precision_of<Stored>));
  const bool x_first = early_count < all.size();
  // The early slices round differently. An operator's hops alternate in parity, and so still in direction.
  const bool backwards = x_first ? device.turn(out.parity() == Parity::even) : device.turn_back();
  const auto [early, late] = all.split(early_count, backwards);
  const auto launch = [&]<Steps steps>(Taking<steps>, Share share, const FacePlan* shell, Slices slices, Queue queue) {
    if (slices.size() == 0) return;
    Sites sites{lattice, out.parity(), out.batch(), shell, shell == &rows ? 0 : rows.directions};
    sites.weight = std::min(out.batch(), 8);  // members are neighbours in a block, and share their links in the cache
    sites.queue = queue;
    sites.slices = slices;
    sites.backwards = on_gpu && backwards;
    const HopSum<Accessor<link, Stored>, steps> hop{{links},
                                                    {sources.in},
                                                    share != Share::but_x_faces ? faces : decltype(faces){},
                                                    m.phases(),
                                                    static_cast<Real>(step.factor),
                                                    static_cast<Real>(sign),
                                                    share};
    launch_fused(sites, hop, step.fused == Fused::inverse, term, addend, result, turned);
  };
  const auto launch_interior = [&](auto steps, Share share, Slices slices, Queue queue) {
    if (m.phases().any_in_space()) return launch(Taking<Steps::any>(), share, nullptr, slices, queue);
    launch(steps, share, nullptr, slices, queue);
  };

  const bool splits_x = ends.directions != 0;
  if (x_first) device.fork(Queue::second);
  launch_interior(Taking<Steps::plain>(), splits_x ? Share::but_x_faces : Share::all, early, Queue::main);
  if (plan.directions == 0) return;
  if (x_first) {
    constexpr Steps with_x_faces = on_gpu ? Steps::x_faces : Steps::any;
    lattice.state().exchange.finish(ends.directions);
    launch_interior(Taking<with_x_faces>(), Share::all, late, Queue::second);
  }
  lattice.state().exchange.finish(x_first ? rows.directions : plan.directions);
  if (rows.directions != 0) launch(Taking<Steps::any>(), Share::all, &rows, all, Queue::side);
  if (splits_x) {
    addend = result;
    if (step.fused != Fused::inverse) term = {};
    if (x_first) device.fork();
    launch(Taking<Steps::any>(), Share::x_faces, &ends, early, x_first ? Queue::side : Queue::main);
  }
  if (x_first) device.join(Queue::second);
  device.join();
}

}  // namespace trefoil::detail
