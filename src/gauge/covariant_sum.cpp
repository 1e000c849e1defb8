#include "gauge/covariant_sum.hpp"

#include "field/faces.hpp"
#include "gauge/folded_boundary.hpp"
#include "lattice/boundary.hpp"

namespace trefoil::detail {
namespace {

/// Slots run over the batch, and then over the parities that `in` holds.
struct ShiftFaceSources {
  Location in;
  int batch;

  [[nodiscard]] TREFOIL_INLINE int slot(int parity, int part) const {
    return in.even != nullptr ? parity * batch + part : part;
  }
  TREFOIL_INLINE FaceSource operator()(int, int slot) const {
    const int parity = in.even != nullptr ? slot / batch : 1;
    return {in.begin(parity, slot % batch), parity};
  }
};

template <class Stored, class Links, class Real = Computed<Stored>>
struct ShiftSum {
  static constexpr LaunchShape shape = shapes::covariant_sum<Real>;
  Links u;
  ShiftFaceSources sources;
  Spinors<Stored> out;
  RawFaces<Stored> faces;
  Boundary::Phases<Real> phases;
  int first, end, first_by, last_by;
  Real forward, backward, centre;

  TREFOIL_INLINE void operator()(const Site& x, int part) const {
    const Spinors<Stored> in(sources.in, {});
    Spinor<Real> sum{};
    if (centre != 0) sum = centre * in(x, part);
    TREFOIL_NO_UNROLL
    for (int mu = first; mu < end; ++mu) {
      TREFOIL_NO_UNROLL
      for (int by = first_by; by <= last_by; by += 2) {
        const Point y = x + x.step(mu, by);
        const bool remote = faces.holds(y);
        const auto slab =
            remote ? faces.face(mu, by > 0 ? 1 : 0, sources.slot(y.parity, part)) : in.slab(y.parity, part);
        const Spinor<Real> psi = slab[remote ? x.face_index(mu) : y.index()];
        const ColourMatrix<Real> link = u(by > 0 ? Point(x) : y, mu);
        add_product(sum, psi, phases(x, mu, by, by > 0 ? forward * transpose(link) : backward * conj(link)));
      }
    }
    out.store(x, part, sum);
  }
};

}  // namespace

void launch_covariant_sum(Field& out, const Field& u, const Field& in, const CovariantSum& sum, const Theta& theta) {
  const Lattice& lattice = out.lattice();
  const Call call(lattice);
  const Theta applied = theta_to_apply(u, theta);
  const Location links = reading(u, 1, "a covariant shift");
  const FacePlan& plan = lattice.state().face_plan(links.halo_directions & ((1 << sum.end) - (1 << sum.first)));
  const Sides sides = sum.backward == 0 ? Sides::upper : sum.forward == 0 ? Sides::lower : Sides::both;
  const ShiftFaceSources sources{reading(in), in.data().parts};
  const auto launch = [&]<class Stored, class Links>(Stored, const Links& typed_links) {
    using Real = Computed<Stored>;
    const Location result = writing(out);
    const int slots = sources.batch * (in.parity() == Parity::both ? 2 : 1);
    const ShiftSum<Stored, Links> kernel{
        .u = typed_links,
        .sources = sources,
        .out = {result},
        .faces = send_spinors<Item::spinor, Stored>(lattice, plan, sides, slots, sources),
        .phases = {lattice.state().boundary, applied},
        .first = sum.first,
        .end = sum.end,
        .first_by = sides == Sides::upper ? 1 : -1,
        .last_by = sides == Sides::lower ? -1 : 1,
        .forward = static_cast<Real>(sum.forward),
        .backward = static_cast<Real>(sum.backward),
        .centre = static_cast<Real>(sum.centre)};
    Sites sites = sites_of(out);
    sites.skipped_faces = plan.directions;  // the others are done while the faces travel
    for_sites("trefoil::gauge::covariant_sum", sites, kernel);
    if (plan.directions == 0) return;
    lattice.state().exchange.finish();
    for_sites("trefoil::gauge::covariant_sum", {lattice, sites.parity, sites.parts, &plan}, kernel);
  };
  with_storage(out, [&]<class Stored>(Stored stored) {
    // Without a branch on the format, links and spinors are loaded together. The usual case gets that.
    if (links.format == Format{Item::link12, precision_of<Stored>}) {
      return launch(stored, Accessor<Item::link12, Stored>(links));
    }
    launch(stored, AnyLinksAs<Computed<Stored>>{links});
  });
}

}  // namespace trefoil::detail
