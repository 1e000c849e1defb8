#include "dirac/hop_schedule.hpp"

namespace trefoil::detail {
namespace {

/// How many time slices are begun without the faces in x. Those go first, and get their share of the block's surface,
/// or the time of an exchange's latency if that is more. Past 45%, the missing steps would cost more than the wait.
int slices_before_x_faces(const Lattice& lattice, const FacePlan& plan, int site_bytes) {
  const Coordinates& extents = lattice.local_extents();
  const std::int64_t bytes = lattice.local_volume() * site_bytes;
  const std::int64_t large = lattice.state().large_hop;
  if (plan.count[0] == 0 || bytes < large) return extents[3];
  double surface = 0;
  for (const int extent : extents) surface += static_cast<double>(extents[0]) / extent;
  const double latency = std::min(0.75 * static_cast<double>(large) / static_cast<double>(bytes), 0.45);
  return static_cast<int>(std::ceil(extents[3] * std::max(1 / surface, latency)));
}

}  // namespace

HopSchedule::HopSchedule(const Field& out, int directions)
    : faces(out.lattice().state().face_plan(directions)), lattice_(out.lattice()) {
  if (directions != 0 && !lattice_.state().overlaps_faces) {
    const Sites all{
        .lattice = lattice_, .parity = out.parity(), .parts = parts_of(out), .weight = std::min(parts_of(out), 8)};
    launches_.push_back({all, Steps::any, Share::all, directions});
    return;
  }
  const FacePlan& ends = lattice_.state().face_plan(directions & 1);
  const FacePlan& rows = lattice_.state().face_plan(directions & ~1);
  const Slices all{0, lattice_.local_extents()[3]};
  const int early_count = slices_before_x_faces(lattice_, faces, parts_of(out) * real_bytes(stored_precision(out)));
  x_first_ = early_count < all.size();
  // The early slices round differently. An operator's hops alternate in parity, and so still in direction.
  Device& device = device_of(lattice_);
  const bool backwards = x_first_ ? device.turn(out.parity() == Parity::even) : device.turn_back();
  const auto [early, late] = all.split(early_count, backwards);

  const auto sites = [&](const FacePlan* shell, Slices slices, Queue queue) {
    // Members are neighbours in a block, and share their links in the cache.
    const int weight = std::min(parts_of(out), 8);
    const int skipped = shell == &rows ? 0 : rows.directions;
    return Sites{
        lattice_, out.parity(), parts_of(out), shell, skipped, weight, queue, slices, backwards && !Device::is_host()};
  };
  const bool splits_x = ends.directions != 0;
  int awaited = directions;
  launches_.push_back(
      {sites(nullptr, early, Queue::main), Steps::plain, splits_x ? Share::but_x_faces : Share::all, 0});
  if (x_first_) {
    launches_.push_back({sites(nullptr, late, Queue::second), Steps::x_faces, Share::all, ends.directions});
    awaited = rows.directions;
  }
  if (rows.directions != 0) {
    launches_.push_back({sites(&rows, all, Queue::side), Steps::any, Share::all, std::exchange(awaited, 0)});
  }
  if (splits_x) {
    const Queue queue = x_first_ ? Queue::side : Queue::main;
    launches_.push_back({sites(&ends, early, queue), Steps::any, Share::x_faces, awaited, x_first_});
  }
}

void HopSchedule::run(const std::function<void(const Sites&, Steps, Share)>& launch) const {
  Device& device = device_of(lattice_);
  if (x_first_) device.fork(Queue::second);
  for (const Launch& next : launches_) {
    if (next.awaited_faces != 0) lattice_.state().exchange.finish(next.awaited_faces);
    if (next.awaits_main_queue) device.fork(next.sites.queue);
    if (next.sites.slices.size() > 0) launch(next.sites, next.steps, next.share);
  }
  if (x_first_) device.join(Queue::second);
  if (faces.directions != 0) device.join();
}

}  // namespace trefoil::detail
