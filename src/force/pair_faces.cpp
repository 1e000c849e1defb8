#include "field/faces.hpp"
#include "force/kernels.hpp"

namespace trefoil::detail {
namespace {

/// The faces of pair i, at slots 4 i + 2 parity + {0, 1}: (1 - gamma_mu) x and (1 + gamma_mu) y.
struct PairFaceSources {
  const Pair* pairs;

  TREFOIL_INLINE FaceSource operator()(int, int slot) const {
    const Pair pair = pairs[slot / 4];
    const int parity = slot / 2 % 2;
    return slot % 2 == 0 ? FaceSource{pair.x[parity], parity, -1} : FaceSource{pair.y[parity], parity, 1};
  }
};

}  // namespace

LinkForceTerms::LinkForceTerms(const Field& u, Precision precision, const PairTable& table, const Theta& phases,
                               double hop_in_space)
    : links(for_stencils(u, precision)), pairs(table), theta(phases), space_hop(hop_in_space) {
  reading(links, 1, "the force");
  if (pairs.size() == 0) return;
  const FacePlan& plan = links.lattice().state().face_plan(halo_directions(links.radius()));
  with_real(precision, [&]<class Real>(Real) {
    faces = send_spinors<Item::half_spinor, Real>(links.lattice(), plan, Sides::upper, 4 * pairs.size(),
                                                  PairFaceSources{pairs.begin()});
  });
}

void LinkForceTerms::wait(const Meanwhile& meanwhile) {
  Exchange& exchange = links.lattice().state().exchange;
  const int ahead = links.lattice().state().overlaps_faces ? 1 : 15;
  if ((faces.directions & ahead) != 0) exchange.finish(ahead);
  meanwhile();
  if ((faces.directions & ~ahead) != 0) exchange.finish(~ahead);
}

void LinkForceTerms::wait_and_keep() {
  if (faces.directions == 0) return;
  links.lattice().state().exchange.finish();
  std::size_t bytes = 0;
  for (const std::int64_t face : faces.face_bytes.values) bytes += faces.slots * face;
  kept_ = device_of(links).borrow<std::byte>("faces of pairs", bytes);
  device_of(links).copy(kept_.get(), faces.buffer, bytes, Route::on_device);
  faces.buffer = kept_.get();
}

}  // namespace trefoil::detail
